// What the user has stopped. Each stop is kept, also over a reload, until the server has it.

import { Refused } from "./api.js";
import { hasMessage, pathOf } from "./conversation.js";

// A message that was stopped on its way may still arrive. It is looked for so many times.
const SEARCHES = 12;

export class Stops {
  #api;
  #state;

  constructor(api, state) {
    this.#api = api;
    this.#state = state;
  }

  has(run) {
    return this.#state.stops.some((stop) => stop.run === run.id || hasMessage(run, stop.message));
  }

  addRun(run) {
    this.#keep([...this.#state.stops, { run }]);
  }

  addMessage(conversation, message) {
    this.#keep([...this.#state.stops, { conversation, message, searches: SEARCHES }]);
  }

  // onCancelled is given each run's view, while its stop still counts.
  async deliver(onCancelled) {
    for (const stop of this.#state.stops) {
      try {
        const run = stop.run ?? (await this.#runOf(stop));
        if (run) onCancelled(await this.#api.post(`${pathOf(run)}/cancel`));
        else if (--stop.searches > 0) continue;
      } catch (error) {
        if (!(error instanceof Refused)) throw error;
      }
      this.#keep(this.#state.stops.filter((each) => each !== stop));
    }
  }

  async #runOf({ conversation, message }) {
    const { runs } = await this.#api.get("conversation", { conversation });
    return runs.find((run) => hasMessage(run, message))?.id;
  }

  #keep(stops) {
    this.#state.stops = stops;
    this.#state.save();
  }
}
