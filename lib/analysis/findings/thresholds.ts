// The thresholds by which findings are judged, each with its reason. docs/causes.md states those that users meet.

/** A slow call takes twice the median and 2 ms more than it, and is far beyond the spread of the quicker half. */
export const SLOW = { ratio: 2, marginNs: 2e6, spreads: 6 };
/** Two calls cannot show which of them is the odd one. */
export const LEAST_CALLS = 3;
/** On-time calls serve as the ordinary ones only if they are at least this share of all calls. */
export const LEAST_ON_TIME = 0.1;
/** Without a budget, losses matter if one frame lost a visible 25 ms, or all together 50 ms and 2% of their scope's time. */
export const NOTABLE = { oneNs: 25e6, allNs: 50e6, share: 0.02 };
/** A hindrance to all frames is a finding if it takes a third of an ordinary frame, 1 ms of each and 100 ms in all. */
export const STEADY = { share: 1 / 3, leastNs: 100e6, leastNsEach: 1e6 };
/** A cause is named alone if it has 60% of the excess. Otherwise every cause with a tenth is named. */
export const CAUSE_SHARE = { alone: 0.6, named: 0.1 };
/**
 * A field explains a time if it grew by most of the time's growth, and by more than sizes vary anyway. One camera's
 * photos differ by up to four times, so a size within that of the upper quartile is ordinary.
 */
export const BIGGER = { proportion: 0.6, leastRatio: 1.25, sureRatio: 2, ordinaryRatio: 4 };
/** A label with over `mostValues` values names single calls, not kinds. The first `tellingCalls` calls decide that. */
export const KINDS = { mostValues: 32, most: 256, tellingCalls: 10_000 };

/** Routes do different jobs, so a request is slow beside another route's only if it no longer feels instant. */
export const INSTANT_NS = 100e6;

export const SCENE = {
  /** In a shorter video, the median second may itself be a costly one. */
  leastSeconds: 4,
  /** A scene matters if its excess is at least `leastNs`, and `share` of the time that it took. */
  leastNs: 100e6,
  share: 1 / 5,
  /** A second at a scene's edge belongs to the scene if it has this share of the worst second's excess. */
  edgeShare: 1 / 5,
  /** In a decoder with 16 threads, a key frame's cost shows up to this much later. */
  keyFrameReachSeconds: 0.6,
  /** After a longer pause, calls for the same second of video belong to another file or pass. */
  mostPauseNs: 1e9,
};

export const CADENCE = {
  /** Node's timers are exact to about this, and a tick may be off by this share of its period besides. */
  timerNs: 1.5e6,
  jitter: 0.1,
  /**
   * A period is steady if `steadyShare` of the intervals, and at least `leastCalls`, are near it. Timers cannot keep a
   * period under `leastPeriodNs`.
   */
  steadyShare: 0.8,
  leastCalls: 20,
  leastPeriodNs: 5e6,
  /** A scope that a clock paces has time to spare, so it is busy for at most this share of its period. */
  mostBusy: 0.85,
  /** A gap of this many ticks is a deliberate pause, unless the loop was held. */
  pauseTicks: 5,
  /** A jitter buffer absorbs this many periods of drift. */
  driftPeriods: 2,
};
/** A slow call delays those queued behind it by at most this many times its length. More is an overload. */
export const QUEUE_REACH = 1.5;

/**
 * A culprit has `share` of the sampled excess, and the samples must cover that share of the loss. Fewer than `samples`
 * may be chance.
 */
export const CULPRIT = { share: 0.3, samples: 3, calleeShare: 0.15 };
/** Threads that together ran for less than this share of a call did not hold it up. */
export const BUSY_THREADS_SHARE = 0.2;
/** If this share of a thread's samples are in one component, its unsampled time counts for that component too. */
export const SOLE_COMPONENT_SHARE = 0.9;
/** A function with this share of all samples is worth wrapping. */
export const HOT_SHARE = 0.1;

/** A large program loads over many turns of its loop, for up to this long. */
export const LOADING_NS = 5e9;
/** After that, loading and compiling are still start-up, unless they come back this often. */
export const RECURRING_STARTS = 5;
/** A worker's every job is a stall. Once it has had `count` of them, only one of twice their median stands out. */
export const ROUTINE_STALLS = { count: 5, ratio: 2 };

/** A frame hangs once it is open for this long, and for this many times its scope's p99. A span may just be queued. */
export const HUNG = {
  sync: { leastNs: 500e6, ratio: 2, withoutPeersNs: 500e6 },
  span: { leastNs: 1e9, ratio: 10, withoutPeersNs: 10e9 },
};

/** Latency grows if the median of each fifth of the frames is above that of the fifth before, and by this much in all. */
export const GROWTH = { parts: 5, leastFrames: 20, ratio: 2, leastNs: 20e6 };
/** A frame that starts this soon after another has left a step's thread was next in the queue. */
export const HANDOVER_NS = 5e6;
/** A frame is lost once the run has gone on for this many times the longest latency. */
export const LOST_AFTER = 3;
/** A library's steps are a journey if nearly all their ids match. A few frames may be on their way at the end. */
export const LEAST_MATCHED = 0.9;

export const LIMIT = {
  /** Cores or a thread that work for this share of the time have none to spare. */
  busy: 0.85,
  /** A child's CPU time is only read now and then, so its busy thread may show a smaller share in one slice. */
  busyInChild: 0.7,
  mostly: 0.5,
  /** A quota that holds the threads for this share of the time decides the pace. */
  throttledShare: 0.2,
  /** The kernel, and framescope's own thread and command, take up to this many cores. */
  leastOthers: 0.14,
  /** A smaller component is not named as the largest, since more than that is unexplained. */
  leastChiefShare: 0.07,
  /** A mean of fewer open calls than this counts as one at a time. */
  oneAtOnce: 1.2,
  /** In a closed loop, `share` of the calls begin right after another ends: within `gap` of the mean interval. */
  closedLoop: { share: 0.8, gap: 0.2 },
  /** Running calls at once helps only if together they take this many times as long as the longest. */
  leastPieces: 1.5,
  leastRunNs: 250e6,
  /** A server is at a limit only if that holds for longer than one large request takes. */
  leastBusyNs: 1e9,
  /** A limit that holds for less of the run than this is one phase of it. */
  phaseShare: 0.7,
};

export const MEMORY = {
  /** Fewer looks show no trend. While memory rises, they take this long. */
  leastLooks: 6,
  leastNs: 600e6,
  /** V8 lets twice this much garbage gather between collections, and compiled code grows by less. */
  leastGrowthBytes: 32e6,
  /** Each later stretch must rise at this share of the mean slope, or memory has levelled off. */
  steadyShare: 0.35,
  /** A holder explains a growth or a peak of memory if it has this share of it. */
  explainingShare: 0.5,
  /** A queue matters from this size on, if it is this share of the peak too. */
  backlog: { leastBytes: 48e6, share: 0.25 },
  /**
   * Every allocator keeps some freed memory. That matters from this size on, if it is this share of the resident too.
   */
  allocator: { leastBytes: 100e6, share: 0.4 },
  /** Less than this is an ordinary photo or two, with their garbage. */
  leastPeakRiseBytes: 200e6,
  /** More frames at once than this for each core gain nothing, unless they wait. */
  framesPerCore: 4,
  /** Fewer objects than this may be a codec's own queue. */
  leastAlive: 32,
};

/** A cure is worth a finding if the run could be this many times as fast, and the user would feel the time that it saves. */
export const GAIN = { least: 1.2, leastNs: 250e6 };
/** Advice stops at this many requests at once, since someone else's server may not allow more. */
export const MOST_REQUESTS_AT_ONCE = 8;
/** In a batch, slow frames matter if they lengthen the run by this share. */
export const BATCH_SHARE = 0.05;
