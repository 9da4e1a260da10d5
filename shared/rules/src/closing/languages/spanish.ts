import type { Language } from "../language.ts";

export const spanish: Language = {
  wholeWords: true,
  phrases: {
    common: [
      "el|los|las|que|y|una|del|con|para|por|quieres|querés|cuál|puedo|ahora|está|he|lo|en|necesito",
      "prefieres|dime|debo|ya|puedes|listo|favor|\\w+ame",
    ],
    finished: [
      "(he|hemos|se han?) (?!revisado|analizado|encontrado|identificado|podido|intentado)(\\w+(ado|ido)|hecho|resuelto|escrito|puesto)",
      "^(ya )?(listo|hecho|terminado|completado|corregido|arreglado|solucionado|resuelto|añadido|agregado|actualizado)",
      "(ya |ahora )(está|están|funciona|puedes|podés|debería*|muestra|pasan)",
      "(está|están|quedó|queda) (list|corregid|arreglad|resuelt|implementad|complet|hech)*",
      "^(agregué|añadí|corregí|arreglé|actualicé|creé|implementé|eliminé|cambié|moví)",
      "cambios? (realizad|aplicad)*|(con éxito|exitosamente)|(pruebas|tests) pasan|completad[oa]",
    ],
    stuck: [
      "no (puedo|pude|he podido|logro|consigo|tengo (acceso|permiso*))|sigue (fallando|denegado|sin)",
      "falla por|no tiene permiso|(todavía|aún) no he",
      "(falló|falla) (por|porque|al)|me detuve|no he (cambiado|tocado|aplicado)",
    ],
    proposal: ["(mi|el|un|este) plan|^plan|propongo|propuesta|sugiero|recomiendo", "mi recomendación"],
    waiting: [
      "necesito (que|saber|tu|su|más (información|detalles|contexto)|confirmar|acceso)|necesitaría que",
      "(espero|esperando|a la espera de|pendiente de) (tu|su)",
      "antes de (continuar|seguir|proceder|empezar)…(necesito|confirma*|dime)",
      "no puedo (continuar|seguir|avanzar)",
      "para que (yo )?pueda",
      "(cuando(?! quieras)|en cuanto|una vez)…(avísame|pedirme|pídeme|avisame|dime|continúo|continuaré|sigo|procedo|procederé|podré)",
      "av[ií]same (cuando|en cuanto)(?! quieras| necesites)|me (falta|hace falta)",
      "necesito (el|la|un|una) ([^ ]+ ){0,3}(clave|token|contraseña|url|ruta|nombre|decisión)|quedo a la espera",
      "(cuando|en cuanto) (me )?(confirmes|digas|pases|des)|y (continúo|sigo|procedo|reintento)",
      "(con|sin) tu (confirmación|aprobación|visto bueno|ok)",
    ],
    request: [
      "(dime|decime|dígame|indícame|cuéntame|contame|avísame)(:| (cuál*|qué|cómo|dónde|el|la|los))",
      "confírmame|pásame|envíame|mándame|dame|muéstrame|compárteme|facilítame",
      "(por favor,? |^)(confirma|proporciona|elige|elegí|indica|especifica)",
      "(por favor,? |^|y )(comparte|compartí|pega aquí|pegá acá)",
      "^(por favor,? )?(me )?(puedes|podés|podrías|podría)…\\?",
      "me (pasas|dices|confirmas|compartes|das|indicas)",
      "si me (dices|decís|pasas|confirmas|das|compartes|envías)|responde (con|□)|pégame|indícame",
    ],
    consent: [
      "puedo (?!ayudar)\\w+(ar|er|ir)*|(estás|está) de acuerdo|apruebas|autorizas|confirmas",
      "te parece (bien|correcto)|^(procedo|continúo|sigo|procedemos|adelante)",
      "^(lo |la |los |las )(aplico|implemento|hago|ejecuto)\\?|te (encaja|cuadra)",
    ],
    guidance: [
      "debo|debería|debemos",
      "^(lo |la |los |las )?(hago|uso|aplico|borro|elimino|implemento|dejo|creo|añado|agrego|subo|usamos|seguimos|continuamos)",
    ],
    offer: [
      "(quieres|querés|quiere|deseas|desea|necesitas|necesitás|prefieres que)|(te|le) gustaría",
      "te (ayudo|interesa)",
    ],
    choice: [
      "cuál|cuáles|qué (opción|enfoque|alternativa|versión)|(qué|cómo) (prefieres|preferís|prefiere)",
      "^(prefieres|preferís|prefiere)|^(qué|dónde|cómo)…(debo|quieres|querés|uso)",
    ],
    or: ["o|u"],
    proceed: [
      "proced*|contin[uú]*|siga|empiece|empecemos|comience|comencemos|implement*|aplique|ejecute",
      "lo (haga|corrija|arregle)|haga (est|es|el|los)*",
      "que (lo |la )?(corrija|arregle|modifique|cambie|actualice|reemplace|instale)",
    ],
    extra: ["también|además|siguiente|próxim*|otr[oa]s?|alg[uú]n*|más|adicional*|commit|push|pr|expli*", "document*"],
    destructive: ["borr*|elimin*|sobrescrib*|descart*|producción"],
    courtesy: [
      "(algo|alguna cosa) más|alguna (otra|duda|pregunta)|hay algo|qué sigue",
      "en qué (más )?(te |le )?puedo|cómo (estás|has|te va)|no dudes",
      "(avísame|dime|decime|hazme saber|házmelo saber|déjame saber) (si|cómo te)",
      "qué…(ahora|a continuación)\\?",
    ],
    condition: [
      "(^|(?<=[;:(] ?)|y |pero )(si(?![,.!]| me (dices|pasas|confirmas|das))|en caso de|cualquier)",
      "si (necesitas|quieres|querés|tienes|hay|ves)",
    ],
    trial: ["prueba*|probá|probar*|recarga|refresca|revisa*|funciona*|se ve|puedes ver|qué te parece"],
    evidence: ["logs?|registros?|salida|error*|consola|captura"],
    rhetorical: [
      "^(y |pero )?(por qué|qué (pasó|pasaba|cambió|significa|hace|hice)|cómo (funciona|\\w+r)|(el|la) \\w+\\?)",
    ],
    quiz: ["pista|ejercicio|imagina"],
    diagnosis: ["el (problema|error|fallo) (es|está)|la (causa|solución) (es|sería)|encontré (el|la)"],
    groundwork: ["(diagnóstico|análisis|investigación) (está )?(complet|terminad|list)*"],
    pending: [
      "(implement|apli[cq]|proced)* (con )?(est[aeo]s?|el|la|los) (solución|cambios?|plan|corrección|enfoque)|qué (enfoque|solución)",
    ],
  },
};
