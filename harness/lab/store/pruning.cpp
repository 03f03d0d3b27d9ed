#include "lab/store/pruning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <functional>

#include "lab/store/layout.hpp"
#include "model/error.hpp"
#include "system/files.hpp"
#include "system/time.hpp"

namespace tickproof {
namespace {

namespace fs = std::filesystem;

// Far longer than any run, and long enough to look into one that died over a weekend.
constexpr std::chrono::days unfinished_lifetime(3);

constexpr std::string_view report_name = "report.html";
constexpr std::string_view pruned_page = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>Pruned night</title>
<p>This night's readings and reports were removed by <code>tickproof prune</code>.
Its verdict and its metrics are in <a href="../night.json">night.json</a>.</p>
</html>
)";

// Trouble in one part of the store is noted, and does not stop the rest.
void carry_on(Pruned& pruned, const std::string& part, const std::function<void()>& step) {
    try {
        step();
    } catch (const Error& error) {
        pruned.problems.push_back(fmt::format("Part of {} was left alone: {}.", part, error.what()));
    }
}

bool ever_approved(const std::vector<Baseline>& approvals, const std::string& id) {
    return std::ranges::any_of(
        approvals, [&](const Baseline& baseline) { return std::ranges::count(baseline.nights, id) > 0; });
}

// Whether a run's or a verdict's folder holds more than the page that pruning leaves.
bool holds_bulk(const fs::path& folder) {
    std::error_code failure;
    return !fs::is_symlink(folder, failure) &&
           std::ranges::any_of(layout::names_in(folder), [&](const std::string& name) {
               return name != report_name || fs::file_size(folder / name, failure) != pruned_page.size();
           });
}

// Removing comes before writing, so that it works on a full disk.
std::uintmax_t empty_out(const fs::path& folder) {
    std::uintmax_t bytes = 0;
    for (const std::string& name : layout::names_in(folder)) {
        bytes += name == report_name ? 0 : layout::discard(folder / name);
    }
    std::error_code no_report;
    if (const std::uintmax_t size = fs::file_size(folder / report_name, no_report); !no_report) {
        replace_file(folder / report_name, pruned_page);
        bytes += size - std::min(size, pruned_page.size());
    }
    return bytes;
}

void prune_night(const LabStore& store, const DeviceKey& key, const std::string& id, Pruned& pruned) {
    std::vector<fs::path> folders{store.run_folder(key, id), store.verdict_folder(key, id)};
    std::erase_if(folders, std::not_fn(holds_bulk));
    if (folders.empty()) {
        return;
    }
    store.night(key, id);  // without a sound record, the readings are all that is left of the night

    const fs::path mark = store.night_folder(key, id) / layout::pruned_mark;
    layout::make_mark(mark);
    // Approving writes its record and then looks for the mark. This does the reverse.
    if (ever_approved(store.approvals(key), id)) {
        layout::discard(mark);
        return;
    }
    for (const fs::path& folder : folders) {
        pruned.freed_bytes += empty_out(folder);
    }
    ++pruned.nights;
}

// A night that follows one dated ahead is named after that, and only its record has its own time.
bool began_by(const LabStore& store, const DeviceKey& key, const std::string& id,
              const std::string& last_stamp) {
    if (id.substr(0, last_stamp.size()) <= last_stamp) {
        return true;
    }
    const std::optional<layout::NightName> name = layout::parse_night_name(id);
    return name && name->number > 1 && layout::stamp_of(store.night(key, id).when) <= last_stamp;
}

void prune_device(const LabStore& store, const DeviceKey& key, const std::string& last_stamp,
                  Pruned& pruned) {
    const std::vector<Baseline> approvals = store.approvals(key);
    for (const std::string& id : store.night_ids(key)) {
        carry_on(pruned, key.name(), [&] {
            if (!began_by(store, key, id, last_stamp)) {
                return;
            }
            if (ever_approved(approvals, id)) {
                ++pruned.baselines_kept;
            } else {
                prune_night(store, key, id, pruned);
            }
        });
    }
}

void tidy_device(const LabStore& store, const DeviceKey& key, Pruned& pruned) {
    const fs::path marks = store.device_folder(key) / layout::unfinished;
    for (const std::string& id : layout::names_in(marks)) {
        std::error_code failure;
        const auto begun = fs::last_write_time(marks / id, failure);
        if (failure || fs::file_time_type::clock::now() - begun < unfinished_lifetime) {
            continue;
        }
        const fs::path folder = store.night_folder(key, id);
        if (present(folder) && !fs::exists(folder / layout::night_file, failure) && !failure) {
            pruned.freed_bytes += layout::discard(folder);
            ++pruned.unfinished;
        }
        // Without its marks, the night before would count again.
        if (!store.state(key).unfinished) {
            layout::discard(marks / id);
        }
    }
}

}  // namespace

void tidy_unfinished(const LabStore& store, const DeviceKey& key) {
    Pruned untold;
    carry_on(untold, key.name(), [&] { tidy_device(store, key, untold); });
}

Pruned prune_store(const LabStore& store, std::time_t cutoff) {
    const std::string last_stamp = layout::stamp_of(utc_text(cutoff));
    Pruned pruned;
    for (const std::string& host : store.hosts()) {
        carry_on(pruned, host, [&] {
            for (const DeviceKey& key : store.devices(host)) {
                carry_on(pruned, key.name(), [&] { tidy_device(store, key, pruned); });
                carry_on(pruned, key.name(), [&] { prune_device(store, key, last_stamp, pruned); });
            }
        });
    }
    return pruned;
}

}  // namespace tickproof
