// Installs the modules of package globals. Each runs when it is first used.
import { apply, define, defineProperty, global, table } from "./builtins";
import { type Exports, host, type Module, modules } from "./host";

const byName = table<Module>();
const loaded = table<Exports>();

export function load(name: string): Exports {
  return (loaded[name] ??= byName[name].run(load, host.callGlobals));
}

function installGlobal(module: string, name: string): void {
  defineProperty(global, name, {
    configurable: true,
    enumerable: false,
    get(): unknown {
      const value = load(module)[name];
      define(global, name, value);
      return value;
    },
    set(value: unknown): void {
      define(global, name, value);
    },
  });
}

function installMethod(module: string, path: string): void {
  const steps = path.split(".");
  const name = steps.pop()!;
  const owner = steps.reduce((object, step) => object[step], global);
  const stub = {
    [name](this: unknown, ...args: unknown[]): unknown {
      return apply(load(module)[path], this, args);
    },
  };
  define(owner, name, stub[name]);
}

for (const module of modules) {
  byName[module.name] = module;
  for (const name of module.globals) installGlobal(module.name, name);
  for (const path of module.methods) installMethod(module.name, path);
}
