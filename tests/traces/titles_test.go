//go:build real

package traces_test

import (
	"regexp"
	"strings"
)

// titlePattern lets … stand for words that differ between versions of a runtime.
func titlePattern(title string) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(title), "…", ".*") + "$"
}

var titles = map[string]map[string]string{
	"java": {
		"null in greet": `NullPointerException: Cannot invoke "String.length()" because the return value of "Shop$Order.customer()" is null`,
		"null in label": `NullPointerException: Cannot invoke "String.length()" because the return value of "Shop$Order.customer()" is null`,
		"refused":       "ConnectException: Connection refused",
		"timeout":       "TimeoutException: no stock for <*> since <*>",
		"404":           "IOException: Server returned HTTP response code: 404 for URL: https://pay.example/orders/<*>",
		"503":           "IOException: Server returned HTTP response code: 503 for URL: https://pay.example/orders/<*>",
		"duplicate":     "SQLException: insert of order <*> failed, SQLSTATE 23505",
		"deadlock":      "SQLException: insert of order <*> failed, SQLSTATE 40P01",
		"number":        "NumberFormatException: For input string: <*>",
		"date":          "DateTimeParseException: Text '<*>' could not be parsed at index <*>",
		"index":         "ArrayIndexOutOfBoundsException: Index <*> out of bounds for length <*>",
		"file":          "NoSuchFileException: invoices/<*>",
	},
	"golang": {
		"nil in greet": "panic: runtime error: invalid memory address or nil pointer dereference",
		"nil in label": "panic: runtime error: invalid memory address or nil pointer dereference",
		"nil map":      "panic: assignment to entry in nil map",
		"index":        "panic: runtime error: index out of range [<*>] with length <*>",
		"refused":      "handle order <*>: dial tcp <*>: connect: connection refused",
		"404":          "handle order <*>: charge <*>: status 404 after <*>",
		"503":          "handle order <*>: charge <*>: status 503 after <*>",
		"json":         "handle order <*>: invalid character '<*>' looking for beginning of value",
		"int64":        "handle order <*>: json: cannot unmarshal string into Go value of type int64",
		"float64":      "handle order <*>: json: cannot unmarshal string into Go value of type float64",
		"number":       `handle order <*>: strconv.Atoi: parsing "<*>": invalid syntax`,
		"date":         "handle order <*>: parsing time <*>",
		"file":         "handle order <*>: stat invoices/<*>: no such file or directory",
	},
	"python": {
		"no price":              "KeyError: 'price'",
		"no sku":                "KeyError: 'sku'",
		"json":                  "JSONDecodeError: Expecting value: line <*> column <*> (char <*>)",
		"number":                "ValueError: invalid literal for int() with base <*>",
		"encoding":              "UnicodeDecodeError: 'utf-8' codec can't decode byte <*> in position <*>: invalid start byte",
		"file":                  "FileNotFoundError: [Errno 2] No such file or directory: 'invoices/<*>'",
		"refused":               "ConnectionRefusedError: [Errno …] Connection refused",
		"duplicate":             "IntegrityError: UNIQUE constraint failed: orders.id",
		"stock":                 "OutOfStock: sku '<*>' is gone until <*>",
		"division after a miss": "ZeroDivisionError: … by zero",
		"index after a miss":    "IndexError: string index out of range",
	},
	"node": {
		"no customer":     "TypeError: Cannot read properties of undefined (reading 'email')",
		"no address":      "TypeError: Cannot read properties of undefined (reading 'city')",
		"json":            "SyntaxError: Unexpected token <*> …JSON…",
		"number":          "SyntaxError: Cannot convert <*> to a BigInt",
		"range":           `RangeError [ERR_OUT_OF_RANGE]: The value of "offset" is out of range. It must be >= <*> and <= <*>. Received <*>`,
		"argument":        "TypeError [ERR_INVALID_ARG_TYPE]: The first argument must be … Received type number (<*>)",
		"file":            "Error: ENOENT: no such file or directory, open 'invoices/<*>'",
		"file, awaited":   "Error: ENOENT: no such file or directory, open 'labels/<*>'",
		"404":             "GatewayError: POST https://pay.example/orders/<*>?<*> failed with status code 404",
		"503":             "GatewayError: POST https://pay.example/orders/<*>?<*> failed with status code 503",
		"carrier refused": "Error: connect ECONNREFUSED <*>",
		"bank refused":    "Error: connect ECONNREFUSED <*>",
	},
	"dotnet": {
		"null in greet": "NullReferenceException: Object reference not set to an instance of an object.",
		"null in label": "NullReferenceException: Object reference not set to an instance of an object.",
		"404":           "HttpRequestException: Response status code does not indicate success: 404 (Not Found).",
		"503":           "HttpRequestException: Response status code does not indicate success: 503 (Service Unavailable).",
		"refused":       "SocketException: Connection refused",
		"number":        "FormatException: The input string '<*>' was not in a correct format.",
		"json":          "JsonReaderException: '<*>' is an invalid start of a value. LineNumber: <*> | BytePositionInLine: <*>.",
		"key":           "KeyNotFoundException: The given key '<*>' was not present in the dictionary.",
		"file":          "FileNotFoundException: Could not find file '<*>'.",
	},
}
