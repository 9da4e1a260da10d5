import type { Language } from "../language.ts";

export const french: Language = {
  wholeWords: true,
  phrases: {
    common: [
      "le|les|des|est|et|vous|je|une|pour|dans|pas|veux|tu|du|j'ai|quel*|dois|que|sur|avec|maintenant",
      "moi|veuillez",
    ],
    finished: [
      "j'ai (bien |aussi |également )?(ajouté|corrigé|créé|mis|modifié|supprimé|implémenté|remplacé|terminé|fait|déplacé)",
      "^(c'est )?(fait|terminé|corrigé|prêt)",
      "(est|sont) (maintenant|désormais|terminé*|corrigé*|prêt*|en place)|(a|ont) été|avec succès",
      "tests passent|(devrait|devraient|pouvez|peux|fonctionne) maintenant",
    ],
    stuck: ["je (ne peux|n'arrive|n'ai) pas|échoue (toujours|encore)"],
    proposal: ["(mon|le|un|ce) plan|je (vous |te )?(propose|suggère|recommande)|proposition"],
    waiting: [
      "j'ai besoin (que|de (votre|ta|ton|vos|tes|savoir|plus))|il me (faut|manque)",
      "j'attends (votre|ta|ton|vos|tes)|ne peux pas continuer|(pour|afin) que je puisse",
      "(dis|dites|préviens|prévenez)-moi (quand|dès)",
    ],
    request: [
      "(dis|dites|indique|indiquez)-moi (quel*|lequel|laquelle|ce qu*|où|comment)",
      "(envoie|envoyez|donne|donnez|montre|montrez)-moi|(peux|pourrais)-tu|(pouvez|pourriez)-vous",
      "(merci de|veuillez) (me |m')?(confirmer|fournir|préciser|choisir|indiquer|envoyer)",
      "(^|et )(confirmez|partagez)",
    ],
    consent: [
      "puis-je|(es-tu|êtes-vous) d'accord|(valides|confirmes)-tu|(validez|confirmez)-vous",
      "^(je|on) (continue|procède|y va)",
    ],
    guidance: ["dois-je|devrais-je|faut-il"],
    offer: ["(veux|souhaites?|voudrais)-tu|(voulez|souhaitez|voudriez)-vous|tu veux|vous voulez"],
    choice: ["quel|quelle|quels|quelles|lequel|laquelle|préfères|préférez"],
    or: ["ou"],
    proceed: ["procède|continue*|commence*|implémente*|applique|lance|corrige"],
    extra: ["aussi|également|suivante?|prochaine?|autres?|plus|commit*|push|pousse|expli*|documente"],
    destructive: ["supprim*|écras*|effac*|production"],
    courtesy: [
      "autre chose|d'autres questions|n'hésite*|(dis|dites)-moi si|(comment|que) puis-je",
      "(que|quoi)…(ensuite|maintenant) ?\\?",
    ],
    condition: [
      "(^|(?<=[;:(] ?))(si(?! oui| c'est le cas)|s'il(?! (te|vous) plaît)|en cas|sinon)",
      "si (besoin|nécessaire|tu|vous)",
    ],
    trial: ["test*|essa[iy]*|recharge*|rafraîchi*|fonctionne*|marche"],
    evidence: ["logs?|journaux|sortie|erreurs?|console"],
    rhetorical: ["^(pourquoi|comment ça|qu'est-ce qui a|que s'est)"],
  },
};
