import type { Command } from "./command.ts";

/** The subcommands, in the order of `--help`. Each is loaded only when it is named. */
export const COMMANDS = {
  eval: () => import("./eval.ts"),
  run: () => import("./run.ts"),
  resume: () => import("./resume.ts"),
  pending: () => import("./pending.ts"),
  answer: () => import("./answer.ts"),
  export: () => import("./export.ts"),
  import: () => import("./import.ts"),
  diff: () => import("./diff.ts"),
  undo: () => import("./undo.ts"),
  rewind: () => import("./rewind.ts"),
  fork: () => import("./fork.ts"),
  sessions: () => import("./sessions.ts"),
  gc: () => import("./gc.ts"),
  skills: () => import("./skills.ts"),
  facts: () => import("./facts.ts"),
  grants: () => import("./grants.ts"),
  secret: () => import("./secret.ts"),
  schedule: () => import("./schedule.ts"),
  telegram: () => import("./telegram.ts"),
  mcp: () => import("./mcp.ts"),
  context: () => import("./context.ts"),
  svg: () => import("./svg.ts"),
  report: () => import("./report.ts"),
  setup: () => import("./setup.ts"),
  doctor: () => import("./doctor.ts"),
  completions: () => import("./completions.ts"),
  playground: () => import("./playground.ts"),
  demo: () => import("./demo.ts"),
} satisfies Record<string, () => Promise<{ command: Command }>>;

export function isCommand(name: string | undefined): name is keyof typeof COMMANDS {
  return name !== undefined && Object.hasOwn(COMMANDS, name);
}

export async function loadCommand(name: keyof typeof COMMANDS): Promise<Command> {
  return (await COMMANDS[name]()).command;
}
