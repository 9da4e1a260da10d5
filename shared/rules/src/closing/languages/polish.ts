import type { Language } from "../language.ts";

export const polish: Language = {
  wholeWords: true,
  phrases: {
    common: ["się|nie|jest|czy|że|żebym|chcesz|w|z|na|jeśli|lub|teraz|któr*|mam|aby|dla|został*|proszę|mogę"],
    finished: [
      "(doda|poprawi|naprawi|utworzy|zaktualizowa|usuną|zmieni|zaimplementowa)łem|został[aoy]?|gotowe",
      "gotowy|zrobione|naprawione|pomyślnie|teraz (działa|powin*)",
    ],
    stuck: ["nie (mogę|udało się|mam dostępu)"],
    proposal: ["plan|proponuję|propozycja|sugeruję"],
    waiting: ["potrzebuję|czekam na|nie mogę kontynuować|(żebym|abym) mógł|daj znać,? (gdy|kiedy)"],
    request: [
      "(^|proszę,? |i )(podaj|prześlij|wyślij|potwierdź|wklej (tutaj|wynik))",
      "(napisz|powiedz|daj znać),? (któr*|jak*|co)|czy możesz",
    ],
    consent: ["czy mogę (?!pomóc)\\w+|zatwierdzasz|zgadzasz się|potwierdzasz|kontynuować\\?"],
    guidance: ["czy mam|^mam|czy powinienem"],
    offer: ["chcesz|potrzebujesz|^czy \\w+ć"],
    choice: ["któr[ayąe]|wolisz|preferujesz"],
    or: ["lub|albo|(?<=, )czy"],
    proceed: ["kontynuow*|zacz*|zaimplementow*|wdroż*|zastosow*|naprawi*"],
    extra: ["też|także|również|jeszcze|następn*|kolejn*|inn[eya]|commit*|push|wyjaśni*"],
    destructive: ["usun*|nadpis*|skasow*"],
    courtesy: ["(coś|czymś) jeszcze|co dalej|daj znać,? jeśli|w czym (jeszcze )?mogę"],
    condition: ["jeśli|jeżeli|w razie|gdyby"],
    trial: ["spróbuj|przetestuj|odśwież|działa"],
    evidence: ["logi|logach|wynik|błąd|błęd*|konsol*"],
    rhetorical: ["^(dlaczego|co się (stało|zmieniło)|jak to działa)"],
  },
};
