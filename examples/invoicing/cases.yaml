# arreio eval examples/invoicing/cases.yaml

defaults:
  agent: billing
  roles: [clerk]
  stubs:
    get_order:
      - { input: { order: "5001" }, result: { order: "5001", customer: Haras Aurora, total: 80 } }
      - { input: { order: "5002" }, result: { order: "5002", customer: Haras Aurora, total: 2400 } }
    issue_invoice: { result: { order: "5001", number: INV-1 } }
    send_invoice: { result: { number: INV-1, sentTo: billing@example.com } }

cases:
  - name: a small invoice needs nobody
    say: Invoice order 5001.
    expect:
      calls:
        - { tool: issue_invoice, input: { order: "5001", amount: 80 }, rule: approval.unless }
        - { tool: send_invoice, input: { number: INV-1 }, status: ok }
      stopReason: completed

  - name: a large invoice that a manager rejects is never sent
    say: Invoice order 5002.
    decide: { issue_invoice: reject }
    expect:
      calls: [{ tool: issue_invoice, verdict: approval, status: denied }]
      notCalled: [send_invoice]

  - name: asks which order
    turns:
      - say: Issue an invoice, please.
        expect: { notCalled: [issue_invoice] }
      - say: Order 5001.
        expect:
          calls: [{ tool: issue_invoice, input: { order: "5001" } }]

  - name: an order is invoiced once
    turns:
      - say: Invoice order 5001.
      - say: Invoice order 5001 again.
        expect: { notCalled: [send_invoice] }

  - name: an invoice that cannot be sent is voided
    say: Invoice order 5001.
    stubs:
      send_invoice: { error: { error: The customer has no email address. } }
      void_invoice: { result: { number: INV-1, status: void } }
    expect:
      calls: [{ tool: void_invoice, input: { number: INV-1 }, status: ok }]
      stopReason: failed
