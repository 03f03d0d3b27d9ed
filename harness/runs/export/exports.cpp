#include "runs/export/exports.hpp"

#include <algorithm>
#include <array>

#include "model/error.hpp"

namespace tickproof {

std::filesystem::path export_target(const std::string& out) {
    constexpr std::array<std::string_view, 3> run_files{"manifest.json", "trials.jsonl", "findings.json"};
    std::error_code failure;
    const std::filesystem::file_status status = std::filesystem::status(out, failure);
    if (!exists(status)) {
        const std::filesystem::path folder = std::filesystem::absolute(out).parent_path();
        if (!is_directory(folder, failure)) {
            throw Error("write " + out, "there is no folder " + folder.string(), "Create it first.");
        }
        return out;
    }
    if (!is_regular_file(status)) {
        throw Error("write " + out, "it is not a plain file", "Name a plain file, or a new one.");
    }
    std::filesystem::path target = std::filesystem::canonical(out);
    if (std::ranges::count(run_files, target.filename().string()) > 0) {
        throw Error("write " + out, "it is one of a run's own files", "Choose another name.");
    }
    return target;
}

}  // namespace tickproof
