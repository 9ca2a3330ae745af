// Package openapi is a client for Redrive's API, generated from openapi.json.
package openapi

//go:generate go run github.com/oapi-codegen/oapi-codegen/v2/cmd/oapi-codegen@v2.9.0 -config codegen.yaml openapi.json
