import type { Language } from "../language.ts";

export const italian: Language = {
  wholeWords: true,
  phrases: {
    common: [
      "il|che|di|è(?= (un|stat|ora))|per|non|ho|vuoi|gli|della|quale|posso|ora|sono|con|devo|preferisci",
      "questo|anche|nel",
    ],
    finished: [
      "ho (anche )?(aggiunto|corretto|creato|aggiornato|modificato|rimosso|implementato|sistemato|risolto|completato)",
      "^(fatto|pronto|risolto|completato)|(è|sono) stat[oaie]|con successo|ora (funziona|dovrebbe|puoi)",
      "test passano",
    ],
    stuck: ["non (riesco|posso|ho accesso|sono riuscito)|fallisce ancora"],
    proposal: ["(mio|il|un|questo) piano|propongo|proposta|suggerisco"],
    waiting: [
      "ho bisogno (che|di|del*)|mi (serve|servono)|(attendo|aspetto) (la tua|il tuo|conferma)",
      "non posso (continuare|procedere)|(così|affinché|in modo che)( io)? (possa|posso)",
      "(dimmi|avvisami|fammi sapere) quando",
    ],
    request: [
      "(dimmi|fammi sapere|indicami) (qual*|cosa|dove|che)|scrivi(mi)? (se|qual*|cosa)|mandami|inviami",
      "incollami|confermami|mostrami|(^|e |per favore,? )(condividi|scegli|fornisci)",
      "^(mi )?(puoi|potresti)…\\?",
    ],
    consent: ["posso (?!aiutar|fare per)\\w+|sei d'accordo|confermi|approvi|^(procedo|continuo)"],
    guidance: ["devo|dovrei"],
    offer: ["vuoi|desideri|vorresti|ti serve"],
    choice: ["quale|quali|qual|preferisci"],
    or: ["o|oppure"],
    proceed: ["proced*|continui|inizi|implementi|applichi|corregga"],
    extra: ["anche|prossim*|altr[oaie]|qualche|commit|push|spieg*|document*"],
    destructive: ["elimin*|cancell*|sovrascriv*|produzione"],
    courtesy: ["qualcos'altro|altre domande|(fammi sapere|dimmi) (se|come va)|non esitare|come posso aiutar*"],
    condition: ["(^|(?<=[;:(] ?))(se|in caso|altrimenti)|se (vuoi|serve|hai)"],
    trial: ["prova*|testa*|ricarica|funziona"],
    evidence: ["logs?|output|error[ei]|console"],
    rhetorical: ["^(perché|cosa (è cambiato|succede|significa)|come funziona)"],
  },
};
