# A agente de vendas de uma imobiliária, no WhatsApp. Como não indica um modelo, usa o do operador.

settings:
  timezone: America/Sao_Paulo
  hours:
    corretores: { mon-fri: ["09:00-12:00", "13:00-18:00"], sat: "09:00-13:00" }
  bairros: [Pinheiros, Moema, Butantã]

agents:
  vendas:
    description: Qualifica leads e marca visitas.
    instructions: |
      Você atende no WhatsApp da Imobiliária Ipê, em São Paulo. Escreva em português, em poucas linhas.
      Para indicar imóveis, precisamos do bairro, do número de quartos, da renda líquida e da entrada.
      Peça o que faltar. A pessoa pode escrever, mandar um áudio ou enviar o holerite.
      Só fale de imóveis que a busca trouxe, e nunca prometa que um financiamento será aprovado.
    settings: [hours, bairros]
    # O modelo escolhe uma intenção e preenche os campos dela. O resto é com o fluxo.
    intents: [qualificar, buscar, marcar_visita, chamar_corretor, desistir]
    policy:
      followUps:
        - { after: 4h, text: "Ficou alguma dúvida? Estou por aqui." }
        # Passadas 24 horas, a Meta só aceita um template.
        - { after: 2d, text: "Você ainda procura um imóvel?", template: { name: ainda_procura } }
      # Ninguém recebe um lembrete de madrugada.
      hours: corretores
      close: { unanswered: 2, wait: 1d, idle: 30d }
      staff: [corretor]
    # O que o lead lê quando o modelo não deixa uma resposta.
    notices:
      escalated: Um corretor vai continuar esta conversa, no horário de atendimento.
      blocked: Não posso ajudar com isso.
      cancelled: O pedido foi cancelado.
      prompt_too_long: A mensagem ficou longa demais para mim. Pode resumir?
      failed: &desculpa Não consegui terminar. Pode tentar de novo?
      timeout: *desculpa
      max_steps: *desculpa
      no_progress: *desculpa
      budget_exceeded: Não consigo atender agora. Pode escrever mais tarde?

tools:
  # As intenções.
  qualificar:
    type: flow
    description: A pessoa contou o que procura ou quanto pode pagar, por texto, áudio ou holerite.
    costOfMistake: O lead passa a ver imóveis que não lhe servem.
    input: &perfil
      type: object
      properties:
        bairro: { type: string, maxLength: 60 }
        quartos: { type: integer, minimum: 1, maximum: 10 }
        renda: { type: number, minimum: 0, description: "A renda líquida mensal, em reais." }
        entrada: { type: number, minimum: 0, description: "Quanto tem para a entrada, em reais." }
    steps:
      - if: has(input.bairro) && !(input.bairro in settings.bairros)
        do:
          - reply: { expr: '"Ainda não atendemos esse bairro. Temos imóveis em: " + settings.bairros.join(", ") + "."' }
        else:
          - { call: salvar_perfil, input: { perfil: { expr: input } }, as: lead }

  buscar:
    type: flow
    description: A pessoa quer ver imóveis.
    costOfMistake: O lead recebe uma lista que não pediu.
    steps:
      - { call: ler_lead, as: lead }
      # O teto de preço vem do CRM, e não do modelo.
      - if: size(steps.lead.faltam) == 0
        do:
          - call: listar_imoveis
            input:
              bairro: { expr: steps.lead.bairro }
              quartos: { expr: steps.lead.quartos }
              teto: { expr: steps.lead.teto }
            as: busca

  marcar_visita:
    type: flow
    description: A pessoa escolheu um imóvel, um dia e uma hora para visitá-lo.
    costOfMistake: Um corretor vai a uma visita que ninguém pediu.
    input:
      type: object
      properties:
        imovel: &imovel { type: string, pattern: "^AP[0-9]{3}$", description: O código do imóvel. }
        quando: &quando
          type: string
          pattern: "^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}$"
          description: A data e a hora locais, como 2027-03-12T09:30.
      required: [imovel, quando]
    steps:
      - if: isOpen(settings.hours.corretores, input.quando)
        do:
          - call: reservar_horario
            input: { imovel: { expr: input.imovel }, quando: { expr: input.quando } }
            as: visita
          # Se este passo falhar, a reserva é desfeita.
          - { call: mudar_etapa, input: { etapa: visita_marcada } }
          - reply: { expr: '"Visita marcada: " + steps.visita.imovel + ", " + steps.visita.porExtenso + "."' }
        else:
          - reply: Os corretores não atendem nesse horário. Pode ser de segunda a sexta, ou no sábado de manhã?

  chamar_corretor:
    type: flow
    description: A pessoa quer falar com um corretor, ou negociar o preço.
    costOfMistake: Um corretor é chamado à toa, e o lead fica esperando por ele.
    steps:
      # Este texto é o motivo. O que o lead lê está em notices.escalated.
      - escalate: O lead pediu um corretor.

  desistir:
    type: flow
    description: A pessoa disse que não procura mais um imóvel.
    costOfMistake: Um lead interessado deixa de receber lembretes.
    steps:
      - reply: Tudo bem, obrigada pelo contato! Se voltar a procurar, é só escrever.
      - close: desistiu

  # O que os fluxos chamam. O modelo não vê nenhuma destas.
  ler_lead:
    type: http
    description: Lê a ficha do lead no CRM.
    effect: read
    method: GET
    url: "{vars.crm}/lead"
    headers: &chave
      authorization: { secret: crm, prefix: "Bearer " }
    # A ficha é sempre a de quem escreveu, diga a mensagem o que disser.
    bind: &lead
      lead: { expr: user.id }

  salvar_perfil:
    type: http
    description: Acrescenta dados à ficha do lead, e diz quais ainda faltam.
    effect: reversible
    costOfMistake: A ficha fica com dados errados, e o teto de preço também.
    idempotent: true
    input: { type: object, properties: { perfil: *perfil }, required: [perfil] }
    method: PATCH
    url: "{vars.crm}/lead"
    headers: *chave
    bind: *lead

  mudar_etapa:
    type: http
    description: Move o lead no funil de vendas.
    effect: reversible
    costOfMistake: O lead aparece na etapa errada do funil.
    idempotent: true
    input: { type: object, properties: { etapa: { type: string } }, required: [etapa] }
    method: PUT
    url: "{vars.crm}/lead/etapa"
    headers: *chave
    bind: *lead

  listar_imoveis:
    type: http
    description: Lista os imóveis de um bairro, até um preço.
    effect: read
    input:
      type: object
      properties: { bairro: { type: string }, quartos: { type: integer }, teto: { type: number } }
      required: [bairro, quartos, teto]
    method: GET
    url: "{vars.crm}/imoveis"
    headers: *chave

  reservar_horario:
    type: http
    description: Reserva um horário na agenda de um imóvel.
    effect: reversible
    costOfMistake: O horário fica indisponível para outros leads.
    idempotent: true
    input: { type: object, properties: { imovel: *imovel, quando: *quando }, required: [imovel, quando] }
    method: POST
    url: "{vars.crm}/visitas"
    headers: *chave
    bind: *lead
    undo: { tool: liberar_horario, input: { visita: { expr: result.id } } }

  liberar_horario:
    type: http
    description: Desfaz uma reserva.
    effect: reversible
    costOfMistake: O lead perde uma visita que estava marcada.
    idempotent: true
    input: { type: object, properties: { visita: { type: string } }, required: [visita] }
    method: DELETE
    url: "{vars.crm}/visitas?id={visita}"
    headers: *chave

roles:
  lead:
    agents: [vendas]
    # Cada chamada de um fluxo passa pelo mesmo controle, com os direitos de quem escreveu.
    tools:
      - qualificar
      - buscar
      - marcar_visita
      - chamar_corretor
      - desistir
      - ler_lead
      - salvar_perfil
      - mudar_etapa
      - listar_imoveis
      - reservar_horario
      - liberar_horario
  corretor:
    agents: [vendas]
defaultRoles: [lead]

channels:
  zap:
    type: whatsapp
    agent: vendas
    # O simulador. Sem esta linha, o canal fala com a Meta.
    apiUrl: "{vars.whatsapp}/v25.0"
    phoneNumberId: "106540352242922"
    token: { secret: wa_token }
    appSecret: { secret: wa_app }
    verifyToken: { secret: wa_verify }
    language: pt_BR
    # Para o que houver a dizer fora da janela de 24 horas, como a resposta tardia de um corretor.
    template: { name: novidade }
    notices:
      noAccess: Este atendimento não está disponível para o seu número.
      waiting: Recebi o seu pedido, e aviso assim que tiver uma resposta.
      optedOut: Certo, não enviaremos mais mensagens, a menos que você nos escreva.

providers:
  simulador: { type: openai-compatible, baseUrl: "{vars.transcritor}/v1" }
files:
  transcription: { provider: simulador, model: whisper-1, language: pt }

webhooks:
  crm:
    url: "{vars.crm}/eventos"
    secret: { secret: crm_webhook }
    events: [message.received, session.escalated, session.closed, delivery.failed]
