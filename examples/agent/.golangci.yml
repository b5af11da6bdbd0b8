# This is a module of its own, which the rules for Fabric's packages do not concern.
version: "2"
linters:
  enable: [bodyclose, copyloopvar, errorlint, gocritic, misspell, modernize, nolintlint, revive, unconvert, unparam, usetesting]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/fabricfleet/fabric]
