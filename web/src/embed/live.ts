// What embed.js loads from beside itself when a reader chooses "Run it live".

export { RunClient } from "../live/client";
