import type { Language } from "../language.ts";

export const german: Language = {
  wholeWords: true,
  phrases: {
    common: [
      "der|die|das|und|ich|ist|nicht|soll|sie|mit|ein|eine|welche*|bitte|den|für|jetzt|oder|habe",
      "möchtest|darf|noch",
    ],
    finished: [
      "ich habe…(hinzugefügt|behoben|erstellt|aktualisiert|geändert|entfernt|implementiert|angepasst|umgesetzt)",
      "^(fertig|erledigt|behoben)|(ist|sind) (jetzt|nun|fertig|behoben|erledigt|abgeschlossen)",
      "erfolgreich|funktioniert (jetzt|nun)|tests (laufen|bestehen|sind grün)",
    ],
    stuck: ["ich (kann|konnte)…nicht|keinen zugriff|schlägt (weiterhin|immer noch)"],
    proposal: ["(mein|der|ein|dieser) plan|vorschlag|ich (schlage|empfehle)"],
    waiting: [
      "(ich (brauche|benötige)|(brauche|benötige) ich)|warte auf (dein|ihr)*|bevor ich|damit ich",
      "nicht (fortfahren|weitermachen)|bescheid,? sobald",
    ],
    request: [
      "(sag|sage|sagen sie|teile|teilen sie) mir…(welche*|was|wo|wie|ob)",
      "(schick|schicke|schicken sie|gib|geben sie|nenne|zeig) mir|bitte…(bestätig*|wähl*|angeben)",
      "(kannst|könntest) du|(können|könnten) sie",
    ],
    consent: ["darf ich|einverstanden|in ordnung"],
    guidance: ["(soll|sollte) ich|sollen wir"],
    offer: ["(möchtest|willst|brauchst) du|(möchten|wollen|wünschen) sie"],
    choice: ["welche*|bevorzug*|lieber"],
    or: ["oder"],
    proceed: ["fortfahren|fortfahre|weitermachen|beginne*|anfange*|umsetze*|implementiere*|anwende*|loslegen"],
    extra: ["auch|noch|nächste*|weitere*|andere*|zusätzlich*|commit*|push*|erklär*|dokumentier*"],
    destructive: ["lösch*|überschreib*|verwerf*|produktion"],
    courtesy: ["(sonst )?noch (etwas|fragen)|weitere fragen|als nächstes|wie kann ich|bescheid,? (wenn|falls)"],
    condition: ["(^|(?<=[;:(] ?))(wenn|falls|bei (bedarf|fragen|problemen))"],
    trial: ["test*|probier*|ausprobier*|funktioniert|klappt"],
    evidence: ["logs?|ausgabe|fehler*|konsole"],
    rhetorical: ["^(warum|wieso|was (ist passiert|bedeutet|hat sich)|wie funktioniert)"],
  },
};
