#pragma once

#include <string>
#include <string_view>

#include "model/run.hpp"
#include "model/worker_request.hpp"

namespace tickproof {

// One line of JSON, for a WorkerRequest, an Inventory or a Trial.
template <typename Record>
std::string to_line(const Record& record);

// Throws std::runtime_error, which names the field at fault.
template <typename Record>
Record from_line(std::string_view line);

std::string manifest_text(const Manifest& manifest);

// Throws as from_line does, also for a file of another program or of a newer format.
Manifest parse_manifest(std::string_view text);

}  // namespace tickproof
