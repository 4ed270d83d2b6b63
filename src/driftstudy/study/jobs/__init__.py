"""One module per workflow rule, each with `main(spec, inputs, output)`. A job's digest covers only its own."""
