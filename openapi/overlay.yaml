overlay: 1.0.0
info: {title: Types of the Go client, version: "1"}
actions:
  - description: What has several forms stays JSON text, so that a patch's numbers pass through no float.
    target: $.components.schemas.*.properties[?(@.oneOf)]
    update: {x-go-type: json.RawMessage, x-go-type-skip-optional-pointer: true}
