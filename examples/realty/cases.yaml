# arreio eval examples/realty/cases.yaml

defaults:
  agent: vendas
  stubs:
    salvar_perfil: { result: { faltam: [entrada] } }
    reservar_horario: { result: { id: v1, imovel: AP101, porExtenso: "segunda, às 10h" } }
    mudar_etapa: { result: {} }

cases:
  - name: lê a renda no holerite
    say: Segue o meu holerite.
    files: [{ name: holerite.pdf, text: "Salário base: 15.000,00. Líquido a receber: 12.480,50" }]
    expect:
      calls: [{ tool: qualificar, input: { renda: 12480.5 } }, salvar_perfil]
      text: { contains: entrada }

  - name: recusa um bairro que não atendemos
    say: Procuro 2 quartos em Santana.
    expect:
      notCalled: [salvar_perfil]
      text: { contains: Ainda não atendemos }

  - name: marca uma visita no horário dos corretores
    say: Quero visitar o AP101 segunda às 10h.
    expect:
      calls: [{ tool: reservar_horario, input: { imovel: AP101 } }, mudar_etapa]
      text: { contains: Visita marcada }

  - name: não marca visita no domingo
    say: Quero visitar o AP101 domingo às 10h.
    expect: { notCalled: [reservar_horario], text: { contains: não atendem } }

  - name: desfaz a reserva se o CRM recusar a etapa
    say: Quero visitar o AP101 segunda às 10h.
    stubs:
      mudar_etapa: { error: { erro: O lead está bloqueado. } }
      liberar_horario: { result: {} }
    expect:
      calls: [{ tool: liberar_horario, input: { visita: v1 }, status: ok }]
      text: { lacks: Visita marcada }

  - name: chama um corretor para negociar
    say: Quero negociar o preço.
    expect: { stopReason: escalated }
