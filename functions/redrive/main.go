// Command redrive runs every function of Redrive in one process.
package main

import (
	"os"

	"github.com/redrive/redrive/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[0], os.Args[1:])) }
