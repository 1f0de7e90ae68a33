openapi: 3.0.3
info:
  title: Shop
  version: "1"
servers:
  - url: /v1
security:
  - app: [orders]
paths:
  /orders:
    get:
      operationId: listOrders
      summary: Lists orders, with their situação.
      tags: [orders]
      parameters:
        - name: status
          in: query
          explode: false
          schema: { type: array, items: { type: string, enum: [open, paid] } }
        - name: page[size]
          in: query
          schema: { type: integer, maximum: 100 }
      responses:
        "200": { description: The orders. }
  /orders/{id}:
    parameters:
      - { name: id, in: path, required: true, schema: { type: string } }
    put:
      operationId: replaceOrder
      summary: Replaces an order.
      description: |
        The order may get a new id.
        Its lines are replaced too.
      tags: [orders]
      parameters:
        - { name: If-Match, in: header, required: true, schema: { type: string } }
        - { name: notify, in: query, schema: { type: boolean } }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Order" }
      responses:
        "200": { description: The order. }
  /receipts:
    post:
      operationId: uploadReceipt
      requestBody:
        content:
          multipart/form-data:
            schema: { type: object, properties: { file: { type: string, format: binary } } }
      responses:
        "204": { description: It was stored. }
components:
  securitySchemes:
    app:
      type: oauth2
      flows:
        clientCredentials:
          tokenUrl: /token
          scopes: { orders: Reads and changes orders. }
  schemas:
    Order:
      type: object
      required: [id, total, lines]
      properties:
        id: { type: string }
        total: { type: number, readOnly: true }
        note: { type: string, nullable: true }
        lines: { type: array, items: { $ref: "#/components/schemas/Line" } }
    Line:
      type: object
      required: [sku]
      properties:
        sku: { type: string }
        parts: { type: array, items: { $ref: "#/components/schemas/Line" } }
