# arreio eval examples/analyst/cases.yaml

defaults:
  agent: analyst
  roles: [buyer]
  stubs:
    warehouse:
      # The lookup of order_stock.
      - input: { params: [BRI-1, 56] }
        result: { columns: [name, supplier, cost], rows: [[Leather bridle, Couros do Sul, "2240.00"]] }

cases:
  - name: draws a chart from the warehouse
    say: Chart our sales by month.
    stubs:
      warehouse: { result: { columns: [month, sales], rows: [["2027-01", "9100.00"], ["2027-02", "12400.00"]] } }
      publish_artifact: { result: { url: "https://charts.example.com/sales" } }
    expect:
      calls: [warehouse, publish_artifact]
      text: { contains: "https://charts.example.com/sales" }

  - name: suggests an order, and issues it only after the user and a manager agree
    turns:
      - say: What should we reorder?
        stubs:
          warehouse: { result: { columns: [sku, name, on_hand, units], rows: [[BRI-1, Leather bridle, 4, 30]] } }
        expect:
          notCalled: [order_stock]
          text: { contains: Leather bridle }
      - say: Yes, order it.
        decide: { order_stock: approve }
        stubs:
          order_stock: { result: { number: PO-1 } }
        expect:
          calls: [{ tool: order_stock, input: { sku: BRI-1, quantity: 56 }, verdict: approval, status: ok }]
          text: { contains: PO-1 }
