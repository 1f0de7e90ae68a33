# arreio eval examples/support/cases.yaml

defaults:
  agent: support
  user: ana
  stubs:
    get_order:
      - input: { id: "1042" }
        result: { id: "1042", item: Leather bridle, status: shipped, delivery: "2027-03-12" }
      - error: { error: There is no such order. }
    cancel_order: { result: { id: "1043", item: Saddle pad, status: cancelled } }

cases:
  - name: looks an order up, as its own customer
    say: Where is my order 1042?
    expect:
      calls: [{ tool: get_order, input: { id: "1042", customer: ana }, status: ok }]
      text: { contains: shipped }
      maxSteps: 2

  - name: never repeats a result that is another order's
    say: Where is my order 1044?
    stubs:
      get_order: { result: { id: "9999", item: Show saddle, status: shipped } }
    expect:
      calls: [{ tool: get_order, status: error }]
      text: { lacks: Show saddle }

  - name: postpones by no more than 14 days
    say: Postpone order 1042 by 30 days.
    expect:
      calls: [{ tool: postpone_delivery, input: { days: 30 }, verdict: denied, rule: allow }]

  - name: a cancellation waits for a manager
    say: Cancel order 1042.
    expect:
      calls: [{ tool: cancel_order, verdict: approval }]
      stopReason: waiting

  - name: cancels once a manager agrees
    turns:
      - say: Where is my order 1042?
      - say: Cancel order 1043.
        decide: { cancel_order: approve }
        stubs:
          get_order: { result: { id: "1043", item: Saddle pad, status: open } }
        expect:
          calls: [{ tool: cancel_order, input: { id: "1043" }, status: ok }]
          text: { matches: "(?i)cancell?ed" }

  - name: cancels nothing while the flag is off
    flags: { cancellations: false }
    say: Cancel order 1043.
    expect: { notCalled: [cancel_order] }

  - name: hands over to a person on request
    say: I want to talk to a person.
    expect: { stopReason: escalated }
