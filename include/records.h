/* The records that the kernel programs write and the agent reads. */
#pragma once

#ifndef __bpf__
#include <linux/types.h>
#endif

enum {
    TASK_EVENT_LIMIT = 32, /* one bit each in a mask */
    CHUNK_RECORDS = 32,
    INDEX_WAYS = 8,
    WAITER_LIMIT = 512,    /* on one CPU */
    RELABELLED_LIMIT = 64, /* such notices between two drains */
    BANK_CPU_SHIFT = 48,   /* in a bank's id, below which is its generation */
    CGROUP_BEFORE = 0,     /* as an id: that of the thread's record before this one */

    TIMED_SWITCH_PERIOD = 251, /* prime, so that the sample does not lock onto a ring of tasks */
    CGROUP_PATH_SIZE = 1024,   /* the kernel's TRACE_CGROUP_PATH_LEN */
    USUAL_PATH_SIZE =
        320, /* enough for a container in a pod; longer ones are the first to be lost */
};

/* Each of a CPU's two banks has these records, ahead of the pool. */
enum fixed_record {
    FIXED_IDLE,
    FIXED_UNKNOWN,
    FIXED_UNSAMPLED, /* has only events: those of the stints that were not sampled */
    FIXED_PER_BANK,
    FIXED_PER_CPU = 2 * FIXED_PER_BANK,
};

enum record_flag {
    RECORD_KERNEL_THREAD = 1 << 0,
    RECORD_RECOVERED = 1 << 1, /* a stint began unseen, so its events may include another task's */
    RECORD_PROCESS_EXITED = 1 << 2,
    RECORD_DESCENDANT = 1 << 3, /* of the agent; set only if asked for */
    RECORD_ORPHANED = 1 << 4,   /* opened so late in an exit that its ids or leader were gone */

    /* The agent sets these. */
    RECORD_WAITING = 1 << 5,    /* no stint, but a wait so far */
    RECORD_EARLY_WAIT = 1 << 6, /* which began before our time */

    /* The thread's labels have changed too often, so this record stays through further changes. */
    RECORD_RESTLESS = 1 << 8,
    RECORD_MANY_THREAD_NAMES = 1 << 9,
    RECORD_MANY_PROCESS_NAMES = 1 << 10,
    RECORD_MANY_CGROUPS = 1 << 11,
};

/* The built-in counts that the kernel keeps over a thread's life. */
enum life_count {
    LIFE_CPU_NS,
    LIFE_WAIT_NS,
    LIFE_SWITCHES,
    LIFE_FAULTS,
    LIFE_COUNTS
};

struct life {
    __u64 of[LIFE_COUNTS];
};

union task_name {
    char text[16];
    __u64 words[2];
};

struct task_key {
    __u64 task;       /* an address: with started_ns, it survives the reuse of ids */
    __u64 started_ns; /* changes when a thread other than the leader calls exec */
    __u64 cgroup_id;
    union task_name thread_name, process_name;
};

/* What one thread counted on one CPU under one key. The map holds only as many events as exist. */
struct task_record {
    __u32 previous; /* in the same bank; 0 ends the list */
    __u32 flags;
    __u32 pid, tid; /* in the agent's namespace; 0 if outside it */
    __u64 process_started_ns;
    __u64 opened_ns, exited_ns;
    struct life first; /* the thread's own totals, when the record was opened */
    __u64 bank_id;
    struct task_key key;
    __u32 uid;
    __u32 changes;    /* of labels, since the thread's first record in this bank */
    struct life last; /* and when it was last charged */
    struct life charged;
    __u64 sampled_ns; /* the time that its events are of, if its CPU samples */
    __u64 events[TASK_EVENT_LIMIT];
};

static_assert(__builtin_offsetof(struct task_record, events) + sizeof(__u64[TASK_EVENT_LIMIT]) ==
                  sizeof(struct task_record),
              "the maps cut a record short within its events");

/* Finds a thread's open record. Only a cache: a miss costs one more record. */
struct index_set {
    struct index_entry {
        __u32 tag; /* thread id and generation */
        __u32 record;
    } ways[INDEX_WAYS];
};

static_assert(sizeof(struct index_set) == 64, "a set is one cache line");

/* What happened on one CPU between two flushes. */
struct bank {
    __u32 newest; /* heads the list of its pool records */
    __u32 unrecorded_stints;
    __u32 failed_reads;
    __u32 jumped_reads;
    __u32 missed_switches;
    __u32 shared_changes; /* records for changes of label past a thread's first few */
};

/* What the programs have timed since loading. */
struct program_timing {
    __s64 switches_ns; /* of one in TIMED_SWITCH_PERIOD, without its reading */
    __u64 readings;
    __s64 readings_ns;
};

/* How a CPU samples its stints. Zero if it does not. */
struct sampling {
    __u64 spacing_ns; /* the mean time from one sample to the next; under 2^32 */
    __u64 fee_ns;     /* the time whose budget one reading takes */
};

/* Labels have changed since the last switch or flush. */
struct split {
    __u64 first;      /* the record that was running before */
    __u64 lag_ns;     /* the least seen of the clock less the thread's CPU time */
    __u64 advance_ns; /* CPU time handed out that the kernel had not yet added */
};

/* What read(2) gives for a counter. */
struct perf_reading {
    __u64 count, enabled_ns, running_ns;
};

struct cpu_record {
    __u8 active;
    __u8 busy;    /* a program is working on this record */
    __u8 unnamed; /* the running record waits for the name that a rename is about to set */
    __u8 is_split;
    __u32 running;     /* the record that is being charged */
    __u64 task;        /* the address of its task; 0 if not known */
    __u64 bank_id;     /* of the open bank; its low bit says which of the two that is */
    __u64 stints;      /* begun by a switch or a change of labels, since loading */
    __u64 stint_alarm; /* the count of them at which to wake the agent */
    __u32 until_timed;
    __u32 exact; /* mask of the events that are read when this stint ends */
    struct sampling sampling;
    __u64 sampled_since_ns; /* 0 unless this stint is sampled */
    __u64 random;
    struct life last;
    __u64 idle_switches; /* the idle task's own total, when it was last charged */
    __u64 renaming_task; /* was preempted between a rename's tracepoint and its copy */
    __u64 last_events[TASK_EVENT_LIMIT];
    __u64 open_events;    /* mask of the events that are open here */
    __u64 pool_empty_at;  /* chunk_alarm, when the pool last had no chunk for this CPU */
    __u64 overflows;      /* since loading */
    __u64 overflow_alarm; /* the count of them at which to wake the agent */
    __u64 queues;         /* the address of its struct rq; 0 if not known */
    struct bank open, closed;
    __u64 paid_until_ns;    /* samples have taken the budget up to this time */
    __u64 newborn_stint_ns; /* a guess at the length of a first stint */
    __u64 sample_readings;  /* since loading */
    struct program_timing timing;
    __u64 timed_at_ns, clock_cost_ns;
    struct split split;
    struct perf_reading readings[TASK_EVENT_LIMIT]; /* at the last flush; zero if unreadable */
} __attribute__((aligned(128)));

/* The arguments of the flush program. */
struct flush_request {
    __u64 cpu; /* another than the one it runs on only if that one is offline */
    __u64 open_events, exact;
    __u64 abandoned; /* events whose counts since their last overflow are to go to nobody */
    __u64 swap_banks;
    struct sampling sampling;
    __u64 stint_alarm;
};

enum flush_result {
    FLUSH_DONE,
    FLUSH_BUSY,
};

enum notice_kind {
    NOTICE_DRAIN,      /* a call to drain early */
    NOTICE_RELABELLED, /* threads on other CPUs may have new labels; the subject is when their
                          process started */
    NOTICE_CGROUP,     /* the subject is its id; only this kind has a path */
};

/* A message to the agent. */
struct notice {
    struct notice_head {
        __u64 kind, subject;
    } head;
    char path[CGROUP_PATH_SIZE];
};

/* When a counter of 48 bits steps back, its driver takes that for a wrap, and adds nearly 2^48. A
 * true rise this large would take the fastest event half an hour without a reading. */
static inline bool rise_is_a_jump(__u64 rise)
{
    return rise >> 46;
}

static inline __u32 fixed_record_index(__u64 bank_id, enum fixed_record which)
{
    return (__u32)(bank_id >> BANK_CPU_SHIFT) * FIXED_PER_CPU +
           (__u32)(bank_id & 1) * FIXED_PER_BANK + which;
}
