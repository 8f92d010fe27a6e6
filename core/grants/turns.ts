export { queueQuestion as inTurn } from "./question_queue.ts";
