# A shop's billing agent. It names no model, so it uses the operator's.

tools:
  get_order:
    type: http
    description: Looks an order up by its number.
    effect: read
    input:
      type: object
      properties:
        order: &order-number { type: string, pattern: "^[0-9]{1,10}$", description: The order's number. }
      required: [order]
    method: GET
    url: "{vars.erp}/orders/{order}"
    show: true

  issue_invoice:
    type: http
    description: Issues an order's invoice at the tax service.
    effect: irreversible
    costOfMistake: The shop owes tax on a sale that it did not make, until the invoice is voided.
    input:
      type: object
      properties:
        order: *order-number
        amount: { type: number, description: The order's total in USD. }
      required: [order, amount]
    method: POST
    url: "{vars.tax}/invoices"
    headers: &tax-key
      authorization: { secret: tax, prefix: "Bearer " }
    # The conditions and the summary rest on what the ERP says, and not on what the model says.
    lookup: { tool: get_order, input: { order: { expr: input.order } } }
    allow: input.amount == lookup.total
    approval:
      by: [manager]
      unless: lookup.total <= 100
      # A file could tell the model what to invoice. Once the session holds one, its user confirms the small ones.
      whenUntrusted: { by: [requester] }
      summary: '"Invoice %s for USD %.2f (order %s)".format([lookup.customer, lookup.total, input.order])'
    # One invoice for an order, whichever session asks.
    once: input.order
    # The service honours Idempotency-Key, so a call is tried again while it is down.
    idempotent: true
    attempts: 20
    # If the answer is lost for good, Arreio asks whether the invoice exists.
    reconcile:
      tool: find_invoice
      input: { key: { expr: call.id } }
      happened: has(result.number)
      absent: result.status == 404
    undo: { tool: void_invoice, input: { number: { expr: result.number } } }
    show: true

  send_invoice:
    type: http
    description: Emails an issued invoice to the order's customer.
    effect: irreversible
    costOfMistake: A customer gets a wrong invoice, and the email cannot be called back.
    approval:
      waived: It only delivers an invoice that has passed its own approval.
      whenUntrusted: { by: [requester] }
    input:
      type: object
      properties:
        order: *order-number
        number: &invoice-number { type: string, pattern: "^INV-[0-9]{1,10}$", description: The invoice's number. }
      required: [order, number]
    method: POST
    url: "{vars.erp}/orders/{order}/send-invoice"
    # An invoice that cannot be delivered must not stand. This fails the run, and onFailure undoes it.
    critical: true
    show: true

  # The agent lists neither of these two, so the model never sees them.
  find_invoice:
    type: http
    description: Finds the invoice that was issued under an Idempotency-Key.
    effect: read
    input: { type: object, properties: { key: { type: string } }, required: [key] }
    method: GET
    url: "{vars.tax}/requests/{key}"
    headers: *tax-key

  void_invoice:
    type: http
    description: Voids an invoice.
    effect: irreversible
    costOfMistake: A real sale is left with no valid invoice.
    approval:
      waived: It only takes back an invoice that a run has issued.
      whenUntrusted: { waived: "Only an undo calls it, and never the model." }
    idempotent: true
    attempts: 20
    input: { type: object, properties: { number: *invoice-number }, required: [number] }
    method: POST
    url: "{vars.tax}/invoices/{number}/void"
    headers: *tax-key
    show: true

agents:
  billing:
    description: Issues and sends invoices.
    instructions: |
      You are the billing agent of Selaria, a shop that sells riding gear.
      To invoice an order, look it up, issue the invoice for its total, and then send it.
      If you were not told which order, ask.
      If a call is denied, fails or has an unknown outcome, say so and stop. Answer briefly.
    tools: [get_order, issue_invoice, send_invoice, ask_user]
    onFailure: undo

roles:
  clerk:
    agents: [billing]
    # An undo passes the gate as the run's user, so the role grants void_invoice. A reconcile needs no grant.
    tools: [get_order, issue_invoice, send_invoice, ask_user, void_invoice]
  manager:
    agents: ["*"]
    tools: ["*"]
