#pragma once

// How a run of the user's own commands is stored. A job is one command under one pass of events, and a trial
// is one run of it. The nth trials of all jobs form a block, in which they ran in seeded order.
#include "model/workloads.hpp"

namespace tickproof::command_trial {

// Count::window.
constexpr int run_window = 0;
constexpr int idle_window = 1;

// In Trial::series, with one value each. The last four are of the whole machine, during the run.
constexpr const char* user_ns = "user_ns";
constexpr const char* system_ns = "system_ns";
constexpr const char* idle_ns = "idle_ns";
constexpr const char* cpu_wait_ns = "cpu_wait_ns";
constexpr const char* sleeps = "sleeps";
constexpr const char* preemptions = "preemptions";
constexpr const char* peak_bytes = "peak_bytes";
constexpr const char* left_running = "left_running";
constexpr const char* interrupts = "interrupts";
constexpr const char* local_pages = "local_pages";
constexpr const char* remote_pages = "remote_pages";
constexpr const char* huge_pages = "huge_pages";

}  // namespace tickproof::command_trial
