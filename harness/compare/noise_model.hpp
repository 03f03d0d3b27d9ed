#pragma once

// The one noise model of all comparisons, with every constant that it has:
//
//     a process's value = the driver's level + its run's effect + its own effect
//
// Both effects are learnt from the readings, and the constants stand in while the readings are few. A
// metric's default tolerance was chosen for its noise, so two of them are shares of that tolerance.

#include <cstddef>

namespace tickproof::noise_model {

struct OfTolerance {
    double process;  // between processes, before any is seen; with three a side, a quarter of it is left
    double run;      // between runs, however calm their processes
};
// An H100's real clock moves whole runs by a tenth of 3%, and a shared CPU moves them by a tenth of 80%.
constexpr OfTolerance of_a_finding{0.5, 0.1};
// A case's slowest processes are evened out first, so the rest look calmer than they are.
constexpr OfTolerance of_a_case{1, 0.12};
// Between processes in other tools' files, whose noise no tolerance describes: the most seen on a
// CPU device, and twice the most seen on a GPU.
constexpr double process_of_any_file = 0.18;
constexpr double process_of_gpu_file = 0.05;
// By this many files a side it has faded enough for a small change to show.
constexpr std::size_t enough_files = 5;
// Assumed between machines of one kind, whose cooling, memory and neighbours differ. Files that each have a
// host of their own show this in their scatter; files that share one do not.
constexpr double machine_of_a_pool = 0.05;
// And between the pool as one side met it and as the other did. It leaves a pass at 3% within reach.
constexpr double drift_of_a_pool = 0.005;

// A busy sibling thread makes a compiler 1.8 times as slow, and arithmetic twice.
constexpr double shared_core_slowdown = 2;

// A coarse tick can make every process agree exactly. This is all that is left of the run's effect where the
// sides alternated, or where many nights have shown it.
constexpr double least_run = 0.0005;

struct BetweenRuns {
    double share;  // of the processes' deviation: whatever moves processes moves runs too
    // How well that share, and the shares of the tolerance, are known. Few degrees of freedom make heavy
    // tails.
    double share_degrees;
    double constant_degrees;
};
// What unchanged runs, minutes apart, show on an H100 and on PoCL. These are bounds, which need no widening.
constexpr BetweenRuns same_day{1.0 / 3, 200, 200};
// Days differ by more, and nobody knows by how much until a history shows it. So few degrees leave a pass
// within reach, and make an alarm wait for a change that even very unlike nights would not give.
constexpr BetweenRuns other_days{0.5, 1, 6};
constexpr double hours_of_a_day_apart = 6;

// Once a device has five ordinary nights, their noise takes the place of the run's effect. The assumed one
// then fades as this number over that of the nights.
constexpr double fading_nights = 2;

}  // namespace tickproof::noise_model
