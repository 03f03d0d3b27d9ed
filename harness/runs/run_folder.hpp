#pragma once

#include <filesystem>

#include "model/run.hpp"
#include "system/files.hpp"

namespace tickproof {

// Creates the folder, or accepts an empty one. With no path it makes a new runs/TIMESTAMP.
// Throws Error for a folder that is occupied or cannot be made.
std::filesystem::path claim_folder(const std::filesystem::path& wanted);

// Stores a run as it happens, so that whatever ends it, every finished trial is kept.
class RunWriter {
public:
    explicit RunWriter(std::filesystem::path folder);

    void write(const Manifest& manifest) const;
    void append(const Trial& trial) const;

private:
    std::filesystem::path folder_;
    Descriptor trials_;
};

// A run that was cut short loads with manifest.complete false. Throws Error for a damaged or foreign one.
Run load_run(const std::filesystem::path& folder);
Manifest load_manifest(const std::filesystem::path& folder);

}  // namespace tickproof
