openapi: 3.0.3
info: { title: Orders, version: "1" }
paths:
  /health:
    get:
      responses:
        "200":
          description: Whether it is up.
          content: { application/json: { schema: { type: object, properties: { up: { type: boolean } } } } }
