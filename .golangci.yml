version: "2"
linters:
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    depguard:
      rules:
        # The table of packages in docs/architecture.md. A rule denies the module, and allows some of it back.
        events:
          list-mode: lax
          files: ["${base-path}/events/*.go", "!$test"]
          deny: &ours
            - {pkg: github.com/fabricfleet/fabric, desc: see the table of packages in docs/architecture.md}
          allow:
            - github.com/fabricfleet/fabric/internal/support/plainjson$
        section:
          list-mode: lax
          files: ["${base-path}/section/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/fabricfleet/fabric/internal/support/spell$
        kernel:
          list-mode: lax
          files: ["${base-path}/kernel/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/fabricfleet/fabric/events$
            - github.com/fabricfleet/fabric/internal/support/plainjson$
            - github.com/fabricfleet/fabric/section$
        quickjs:
          list-mode: lax
          files: ["${base-path}/kernel/quickjs/**", "!$test"]
          deny: *ours
          allow:
            - github.com/fabricfleet/fabric/events$
            - github.com/fabricfleet/fabric/internal/support/plainjson$
            - github.com/fabricfleet/fabric/kernel
            - github.com/fabricfleet/fabric/section$
        actors:
          list-mode: lax
          files: ["${base-path}/actors/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/fabricfleet/fabric/events$
            - github.com/fabricfleet/fabric/internal/
            - github.com/fabricfleet/fabric/kernel$
            - github.com/fabricfleet/fabric/section$
        cluster:
          list-mode: lax
          files: ["${base-path}/cluster/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/fabricfleet/fabric/actors$
            - github.com/fabricfleet/fabric/events$
            - github.com/fabricfleet/fabric/internal/
            - github.com/fabricfleet/fabric/kernel
            - github.com/fabricfleet/fabric/section$
        host:
          list-mode: lax
          files: ["${base-path}/host/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/fabricfleet/fabric/events$
            - github.com/fabricfleet/fabric/internal/support/engine$
            - github.com/fabricfleet/fabric/internal/support/faults$
            - github.com/fabricfleet/fabric/internal/support/plainjson$
            - github.com/fabricfleet/fabric/internal/support/stack$
            - github.com/fabricfleet/fabric/internal/protocol/
            - github.com/fabricfleet/fabric/internal/transport/natswire$
            - github.com/fabricfleet/fabric/section$
        mcp:
          list-mode: lax
          files: ["${base-path}/mcp/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/fabricfleet/fabric/events$
            - github.com/fabricfleet/fabric/host$
            - github.com/fabricfleet/fabric/internal/
            - github.com/fabricfleet/fabric/section$
        forensics:
          list-mode: lax
          files: ["${base-path}/forensics/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/fabricfleet/fabric/internal/protocol/
            - github.com/fabricfleet/fabric/events$
            - github.com/fabricfleet/fabric/internal/support/plainjson$
            - github.com/fabricfleet/fabric/kernel$
            - github.com/fabricfleet/fabric/section$
        replaytest:
          list-mode: lax
          files: ["${base-path}/forensics/replaytest/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/fabricfleet/fabric/events$
            - github.com/fabricfleet/fabric/forensics$
            - github.com/fabricfleet/fabric/internal/command/terminal$
            - github.com/fabricfleet/fabric/kernel
        journal-and-wire:
          list-mode: lax
          files: ["${base-path}/internal/storage/journal/*.go", "${base-path}/internal/{protocol/wire,transport/natswire}/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/fabricfleet/fabric/events$
            - github.com/fabricfleet/fabric/internal/support/plainjson$
            - github.com/fabricfleet/fabric/internal/support/spell$
            - github.com/fabricfleet/fabric/internal/protocol/
        light-host:
          list-mode: lax
          files: ["${base-path}/{host,internal/support/engine,internal/support/faults,internal/support/stack,internal/protocol/wire,internal/transport/natswire}/*.go", "!$test"]
          deny:
            - {pkg: github.com/evanw/esbuild, desc: a host links no compiler}
            - {pkg: github.com/nats-io/nats-server, desc: a host links no NATS server}
            - {pkg: github.com/tetratelabs/wazero, desc: a host links no engine}
        offline-forensics:
          list-mode: lax
          files: ["${base-path}/forensics/**", "!$test"]
          deny:
            - {pkg: github.com/nats-io, desc: a replay must reach no tool}
            - {pkg: net, desc: a replay must reach no tool}
        # Nothing listed here opens a file or a connection, or reads a clock.
        no-io:
          list-mode: strict
          files: ["${base-path}/section/*.go", "!$test"]
          allow: [bytes, cmp, crypto/sha256, encoding, errors, fmt, iter, maps, math$, math/bits, net/url, regexp, slices, strconv,
            strings, sync, unicode, github.com/fabricfleet/fabric/internal/support/spell$]
        # Nor does it take a lock or draw a random number. Package time is here for its Duration.
        state-machines:
          list-mode: strict
          files: ["${base-path}/{events,kernel,internal/support/ordered,internal/support/plainjson}/*.go", "${base-path}/internal/protocol/**", "!$test"]
          allow: [bytes, cmp, crypto/sha256, encoding, errors, fmt, iter, maps, math$, math/big, math/bits, regexp, slices, strconv, strings, time$, unicode,
            github.com/fabricfleet/fabric/events$, github.com/fabricfleet/fabric/internal/protocol/,
            github.com/fabricfleet/fabric/internal/support/ordered$, github.com/fabricfleet/fabric/internal/support/plainjson$,
            github.com/fabricfleet/fabric/internal/support/spell$, github.com/fabricfleet/fabric/kernel$, github.com/fabricfleet/fabric/section$]
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker|LoadLocation|Local)$', msg: a state machine is told the time}
        - {pattern: '^(fmt\.(Print|Scan).*|print|println)$', msg: a state machine does no I/O}
    gocritic:
      enabled-checks: [ruleguard]
      settings:
        ruleguard: {rules: "${base-path}/internal/testkit/lint/rules.go", failOn: all}
  exclusions:
    presets:
      - std-error-handling
    paths:
      - node_modules
    # The rules of forbidigo and ruleguard are for the state machines alone.
    rules:
      - {linters: [forbidigo], path-except: &machines '^(events|kernel|internal/protocol/[^/]+|internal/support/(ordered|plainjson))/[^/]+$'}
      - {linters: [gocritic], text: ^ruleguard, path-except: *machines}
      - {linters: [forbidigo], path: _test\.go$}
      - {linters: [gocritic], text: ^ruleguard, path: _test\.go$}
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/fabricfleet/fabric
