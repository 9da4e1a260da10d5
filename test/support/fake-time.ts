/** A TimeSource that moves only when told to. `settle` is awaited after every timer. */
export function fakeTime(start = Date.UTC(2030, 0, 15, 12)) {
  let monotonic = 0;
  let offset = start;
  const timers = new Set();
  return {
    timers,
    wall: () => monotonic + offset,
    monotonic: () => monotonic,
    after(ms, callback) {
      const timer = { at: monotonic + ms, callback };
      timers.add(timer);
      return () => timers.delete(timer);
    },
    /** Steps the wall clock alone, as NTP does. */
    step(ms) {
      offset += ms;
    },
    async advance(ms, settle) {
      const end = monotonic + ms;
      for (;;) {
        await settle();
        let next = null;
        for (const timer of timers) if (timer.at <= end && (!next || timer.at < next.at)) next = timer;
        if (!next) break;
        timers.delete(next);
        monotonic = Math.max(monotonic, next.at);
        next.callback();
      }
      monotonic = end;
    },
  };
}
