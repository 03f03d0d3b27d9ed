#pragma once

#include <filesystem>

#include "model/run.hpp"

namespace tickproof {

// The facts about the host that can move a timing. One that cannot be read is absent.
// Keys: hostname, os, kernel, cpu, microcode, bios, cpus, smt, governor, turbo, clocksource, memory,
// hypervisor, perf_event_paranoid, module_NAME for each loaded GPU kernel module, and vbios_PCI-ADDRESS for
// each card.
Machine describe_machine(const std::filesystem::path& root = "/");

}  // namespace tickproof
