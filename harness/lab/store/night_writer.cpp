#include <fmt/format.h>

#include <algorithm>

#include "lab/store/lab_store.hpp"
#include "lab/store/layout.hpp"
#include "lab/store/pruning.hpp"
#include "lab/store/store_records.hpp"
#include "model/error.hpp"
#include "system/files.hpp"
#include "system/time.hpp"

namespace tickproof {
namespace {

namespace fs = std::filesystem;

fs::path unfinished_mark(const LabStore& store, const DeviceKey& key, const std::string& id) {
    return store.device_folder(key) / layout::unfinished / id;
}

void drop_bulk(Judgement& judgement) {
    judgement.facts.clear();
    judgement.sections.clear();
    judgement.change_groups.clear();
    for (Finding& finding : judgement.findings) {
        finding.figures.clear();
    }
}

void cut_down(Night& night) {
    night.summary.manifest.jobs.clear();
    night.summary.manifest.topology = {};
    drop_bulk(night.summary.judgement);
    night.verdict.metrics.clear();
    drop_bulk(night.verdict);
}

void flush_tree(const fs::path& path) {
    for (const std::string& name : layout::names_in(path)) {
        flush_tree(path / name);
    }
    layout::flush(path);
}

// A clock that was once ahead, or is now behind, must not file tonight before an earlier night.
layout::NightName next_night_name(const fs::path& device_folder, const std::string& stamp) {
    layout::NightName next{stamp};
    for (const char* folder : {layout::unfinished, layout::nights}) {
        for (const std::string& name : layout::names_in(device_folder / folder)) {
            if (const std::optional<layout::NightName> earlier = layout::parse_night_name(name)) {
                next = std::max(next, {earlier->stamp, earlier->number + 1});
            }
        }
    }
    return next;
}

void discard_derived_files(const fs::path& run_folder, const fs::path& verdict_folder) {
    layout::discard(verdict_folder);
    for (const std::string& name : layout::names_in(run_folder)) {
        if (std::ranges::count(layout::raw_files, name) == 0) {
            layout::discard(run_folder / name);
        }
    }
}

}  // namespace

NightWriter::NightWriter(LabStore store, DeviceKey key, std::string when, NightKind kind)
    : store_(std::move(store)),
      key_(std::move(key)),
      when_(when.empty() ? utc_text(std::time(nullptr)) : std::move(when)),
      imported_(kind == NightKind::imported) {
    const std::string stamp = layout::stamp_of(when_);
    tidy_unfinished(store_, key_);
    layout::make_folders(store_.device_folder(key_) / layout::nights);
    // Imports are made on other machines than the device's, whose names they must not take.
    layout::NightName name = imported_ ? layout::NightName{stamp + "-imported"}
                                       : next_night_name(store_.device_folder(key_), stamp);
    for (id_ = name.text(); !claim(); id_ = name.text()) {
        ++name.number;
    }
    layout::make_folders(run_folder());
    layout::make_folders(verdict_folder());
}

// The mark comes before the folder, so that no reader takes the folder for a damaged night.
bool NightWriter::claim() {
    const fs::path folder = store_.night_folder(key_, id_);
    const fs::path mark = unfinished_mark(store_, key_, id_);
    if (present(folder) || !layout::make_mark(mark)) {
        return false;
    }
    if (present(folder)) {  // another writer has begun and ended since the first look
        layout::discard(mark);
        return false;
    }
    return true;
}

NightWriter::~NightWriter() {
    const fs::path folder = store_.night_folder(key_, id_);
    std::error_code failure;
    if (!keep_ && !fs::exists(folder / layout::night_file, failure) && !failure) {
        fs::remove_all(folder, failure);
        if (!failure) {
            fs::remove(unfinished_mark(store_, key_, id_), failure);
        }
    }
}

Night NightWriter::commit(Night night) {
    keep_ = !imported_;  // an import's readings are still where they came from
    night.when = when_;
    cut_down(night);
    NightRecord record{.night = std::move(night)};
    std::error_code failure;
    if (record.night.has_run()) {
        for (const char* name : layout::raw_files) {
            record.raw_bytes[name] = fs::file_size(run_folder() / name, failure);
            if (failure) {
                throw Error("store " + (run_folder() / name).string(), failure.message(),
                            layout::store_remedy);
            }
        }
    }
    fs::remove(run_folder(), failure);  // these succeed only for an empty folder
    fs::remove(verdict_folder(), failure);

    // All else reaches the disk before the record that vouches for it.
    const fs::path folder = store_.night_folder(key_, id_);
    const auto write = [&, text = night_text(record)] {
        flush_tree(folder);
        layout::write_record(folder / layout::night_file, text);
    };
    try {
        write();
    } catch (const Error&) {
        discard_derived_files(run_folder(), verdict_folder());
        write();
    }
    fs::remove(unfinished_mark(store_, key_, id_), failure);
    return store_.night(key_, id_);
}

}  // namespace tickproof
