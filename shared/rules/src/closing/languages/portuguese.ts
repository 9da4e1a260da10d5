import type { Language } from "../language.ts";

export const portuguese: Language = {
  wholeWords: true,
  phrases: {
    common: ["não|você|uma|com|os|do|da|em|quer|que|para|qual|posso|agora|está|eu|foi|um|preciso|devo|ou|seu", "isso"],
    finished: [
      "^(pronto|feito|concluído|corrigido|resolvido)|corrigi|adicionei|criei|atualizei|implementei",
      "removi|alterei|ajustei",
      "(foi|foram|está|estão) (corrigid|criad|implementad|concluíd|atualizad|pront|resolvid)*",
      "com sucesso|agora (funciona|está)|testes passa*|concluíd*|complet[oa]!",
    ],
    stuck: ["não (consigo|consegui|posso|tenho (acesso|permissão))|continua falhando"],
    proposal: ["(meu|o|um|este) plano|proponho|proposta|sugiro|recomendo"],
    waiting: [
      "preciso (que|saber|d[ae] sua|do seu|de mais)|aguard(o|ando) (sua|seu|a sua)",
      "não posso (continuar|prosseguir)|para que eu possa|me avise (quando|assim que)",
    ],
    request: [
      "me (diga|informe|envie|mande|passe|mostre) (qual|o|a|os|as|como|onde)",
      "(por favor,?|^|e) ?(confirme|compartilhe|forneça|informe|escolha|cole (aqui|a saída))",
      "^(você )?(pode|poderia)…\\?",
    ],
    consent: ["posso (?!ajudar)\\w+|concorda|aprova|autoriza|confirma|^prossigo"],
    guidance: ["devo|devemos"],
    offer: ["quer|deseja|gostaria|precisa de"],
    choice: ["qual|quais|(que|como) (você )?prefere|^(você )?prefere"],
    or: ["ou"],
    proceed: ["prossig*|prosseguir|continu*|comece|inicie|implement*|aplique|execute|corrija"],
    extra: ["também|próxim*|outr[oa]s?|algum*|algo|mais|commit|push|expli*|document*"],
    destructive: ["apag*|exclu*|sobrescrev*|descart*|produção"],
    courtesy: [
      "(algo|alguma coisa) mais|mais alguma|alguma (outra|dúvida)|como posso ajudar|me avise se",
      "fique à vontade|o que…agora\\?",
    ],
    condition: ["(^|(?<=[;:(] ?))(se|caso|qualquer)|se (precisar|quiser|houver|tiver)"],
    trial: ["test[ea]*|recarregue|experimente|funcion*"],
    evidence: ["logs?|saída|erros?|console"],
    rhetorical: ["^(por que|o que (mudou|aconteceu|significa)|como funciona)"],
  },
};
