#include "compare/evidence/reproducer/reproducer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compare/evidence/reproducer/checks.hpp"
#include "model/error.hpp"
#include "system/files.hpp"

namespace tickproof {
namespace {

std::optional<Reproducer> reproducer_of(const Finding& finding, const Run& run) {
    try {
        const std::optional<reproducer::Check> check = reproducer::check_for(finding, run);
        if (!check) {
            return std::nullopt;
        }
        std::string stem = finding.id;
        std::ranges::replace(stem, '/', '-');
        return Reproducer{fmt::format("reproducers/{}.c", stem),
                          reproducer::program_source(*check, run.manifest, stem)};
    } catch (const Error&) {
        return std::nullopt;  // the run had a kernel that this program lacks, and its verdict stands
    }
}

}  // namespace

Judgement with_reproducers(Judgement judgement, const Run& run) {
    for (Finding& finding : judgement.findings) {
        finding.reproducer =
            finding.fault == Fault::wrong_answer ? reproducer_of(finding, run) : std::nullopt;
        if (finding.reproducer) {
            finding.details["reproducer"] = finding.reproducer->path;
            finding.remedy += fmt::format(" The stand-alone program {} shows it.", finding.reproducer->path);
        }
    }
    return judgement;
}

void write_reproducers(const Findings& findings, const std::filesystem::path& folder) {
    for (const Finding& finding : findings) {
        if (finding.reproducer) {
            const std::filesystem::path file = folder / finding.reproducer->path;
            std::error_code reported_by_the_write;
            std::filesystem::create_directory(file.parent_path(), reported_by_the_write);
            replace_file(file, finding.reproducer->source);
        }
    }
}

}  // namespace tickproof
