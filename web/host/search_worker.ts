import { matchLines } from "../../core/capabilities/fs/match_lines.ts";

addEventListener("message", ({ data }: MessageEvent) => postMessage(matchLines(data.files, data.query)));
