#include "lab/store/lab_store.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <random>
#include <ranges>
#include <set>

#include "lab/store/layout.hpp"
#include "lab/store/store_records.hpp"
#include "model/device_identity.hpp"
#include "model/error.hpp"
#include "system/files.hpp"
#include "system/time.hpp"

namespace tickproof {
namespace {

namespace fs = std::filesystem;

fs::path store_root(const fs::path& named) {
    std::error_code failure;
    fs::path root = named.empty() ? named : fs::weakly_canonical(fs::absolute(named), failure);
    if (root.empty()) {
        throw Error("open the store \"" + named.string() + "\"",
                    failure ? failure.message() : "it has no name", "Name a folder with --store.");
    }
    return root.has_filename() ? root : root.parent_path();
}

// Another machine may be creating the store just now, and a file system of its own comes with lost+found.
bool may_become_store(const fs::path& root) {
    std::error_code failure;
    const fs::directory_iterator entries(root, failure);
    if (failure) {
        return failure == std::errc::no_such_file_or_directory;
    }
    return std::all_of(begin(entries), end(entries), [](const fs::directory_entry& entry) {
        const std::string name = entry.path().filename();
        return name == "lost+found" || name.find(layout::store_file) != std::string::npos;
    });
}

std::vector<std::string> texts_of_folders(const fs::path& parent) {
    std::vector<std::string> texts;
    for (const std::string& name : layout::names_in(parent)) {
        std::error_code unreadable;
        if (const auto text = layout::text_of_folder(name);
            text && !fs::is_regular_file(parent / name, unreadable)) {
            texts.push_back(*text);
        }
    }
    return texts;
}

std::string sentence_on(const DeviceKey& key, const char* what, const Error& error) {
    return fmt::format("{} of {} was left out: {}.", what, key.name(), error.what());
}

void find_latest_night(const LabStore& store, DeviceState& state) {
    const std::vector<std::string> ids = store.night_ids(state.key);
    for (const std::string& id : std::views::reverse(ids)) {
        try {
            Night night = store.night(state.key, id);
            state.device = state.device.name.empty() ? night.summary.manifest.device : state.device;
            if (!state.latest && night.kind != NightKind::imported) {
                state.latest = std::move(night);
            }
        } catch (const Error& error) {
            if (!state.latest) {
                state.problems.push_back(sentence_on(state.key, "A night", error));
            }
        }
        if (state.latest && !state.device.name.empty()) {
            return;
        }
    }
}

// A mark from before the latest night is of a run that has been made up for.
bool has_unfinished_night(const LabStore& store, const DeviceState& state) {
    const std::vector<std::string> marks =
        layout::names_in(store.device_folder(state.key) / layout::unfinished);
    return std::ranges::any_of(marks, [&](const std::string& mark) {
        return mark == store.start_mark(state).filename() ||
               (layout::parse_night_name(mark) && (!state.latest || mark > state.latest->id));
    });
}

// An older approval never stands in for a damaged one: it may accept a fault that the newer did not.
void find_baseline(const LabStore& store, DeviceState& state) {
    const std::vector<fs::path> files = approval_files(store, state.key);
    if (files.empty()) {
        return;
    }
    state.approval_damaged = true;  // until it has been read
    Baseline newest = read_approval(files.back());
    state.approval_damaged = false;
    if (newest.retires()) {
        state.retired = !state.latest || state.latest->id <= newest.latest_night ||
                        state.latest->kind == NightKind::absent;
    } else {
        state.baseline = std::move(newest);
    }
}

}  // namespace

LabStore LabStore::open(const fs::path& root) {
    LabStore store(store_root(root));
    const fs::path file = store.root_ / layout::store_file;
    std::error_code failure;
    if (!fs::exists(file, failure) && !failure) {
        throw Error(
            "open the store " + root.string(),
            present(root) ? fmt::format("it is not a store: it has no {}", layout::store_file)
                          : "no such folder",
            "Name a folder that `tickproof nightly` has written to. It starts a store in a new or empty "
            "folder.");
    }
    check_store_file(file);
    return store;
}

LabStore LabStore::open_or_plan(const fs::path& root) {
    const fs::path folder = store_root(root);
    return !present(folder / layout::store_file) && may_become_store(folder) ? LabStore(folder) : open(root);
}

void LabStore::create() const {
    if (!present(root_ / layout::store_file)) {
        layout::write_record(root_ / layout::store_file, store_file_text());
    }
}

LabStore LabStore::open_or_create(const fs::path& root) {
    LabStore store = open_or_plan(root);
    store.create();
    return store;
}

fs::path LabStore::device_folder(const DeviceKey& key) const {
    return root_ / layout::hosts / layout::folder_name(key.host) / layout::folder_name(key.device);
}

fs::path LabStore::history_folder(const DeviceKey& key) const {
    return device_folder(key) / "history";
}

fs::path LabStore::night_folder(const DeviceKey& key, const std::string& id) const {
    return device_folder(key) / layout::nights / layout::folder_name(id);
}

fs::path LabStore::run_folder(const DeviceKey& key, const std::string& id) const {
    return night_folder(key, id) / "run";
}

fs::path LabStore::verdict_folder(const DeviceKey& key, const std::string& id) const {
    return night_folder(key, id) / "verdict";
}

fs::path LabStore::start_mark(const DeviceState& state) const {
    return device_folder(state.key) / layout::unfinished /
           layout::start_mark(state.latest ? state.latest->id : "");
}

std::vector<std::string> LabStore::hosts() const {
    return texts_of_folders(root_ / layout::hosts);
}

std::vector<DeviceKey> LabStore::devices(const std::string& host) const {
    std::vector<DeviceKey> keys;
    for (const std::string& device : texts_of_folders(root_ / layout::hosts / layout::folder_name(host))) {
        keys.push_back({host, device});
    }
    return keys;
}

std::vector<std::string> LabStore::night_ids(const DeviceKey& key) const {
    const fs::path folder = device_folder(key);
    // A mark is made before its night's folder and removed after its record is written, so the marks are read
    // on both sides of the folders. A night that is abandoned meanwhile is then among the earlier marks.
    std::vector<std::string> begun = layout::names_in(folder / layout::unfinished);
    std::vector<std::string> ids = layout::names_in(folder / layout::nights);
    std::ranges::move(layout::names_in(folder / layout::unfinished), std::back_inserter(begun));
    std::erase_if(ids, [&](const std::string& id) {
        return std::isdigit(static_cast<unsigned char>(id.front())) == 0 ||
               (std::ranges::count(begun, id) > 0 && !present(night_folder(key, id) / layout::night_file));
    });
    return ids;
}

Night LabStore::night(const DeviceKey& key, const std::string& id) const {
    constexpr const char* copy_again =
        "If the store is being copied, let that finish. Else restore the night "
        "from a copy, or remove its folder.";
    const fs::path folder = night_folder(key, id);
    std::error_code failure;
    if (!fs::exists(folder / layout::night_file, failure) && !failure) {
        throw Error(
            "read " + folder.string(),
            present(folder) ? "it has no night.json, so it is unfinished or half copied" : "no such night",
            copy_again);
    }
    auto [night, raw_bytes] = read_night(folder / layout::night_file);
    const fs::path run = run_folder(key, id);
    const bool intact = std::ranges::all_of(layout::raw_files, [&, &sizes = raw_bytes](const char* name) {
        return !sizes.contains(name) || fs::file_size(run / name, failure) == sizes.at(name);
    });
    // Read second, because pruning makes its mark first.
    night.pruned = present(folder / layout::pruned_mark);
    if (!intact && !night.pruned) {
        throw Error("read " + folder.string(), "its raw readings are half copied or damaged", copy_again);
    }
    night.id = id;
    night.summary.source = run;
    return std::move(night);
}

Nights LabStore::nights(const DeviceKey& key, std::vector<std::string>& problems) const {
    Nights all;
    for (const std::string& id : night_ids(key)) {
        try {
            all.push_back(night(key, id));
        } catch (const Error& error) {
            problems.push_back(sentence_on(key, "A night", error));
        }
    }
    return all;
}

DeviceState LabStore::state(const DeviceKey& key) const {
    DeviceState state{.key = key};
    try {
        find_latest_night(*this, state);
        state.unfinished = has_unfinished_night(*this, state);
        find_baseline(*this, state);
    } catch (const Error& error) {
        state.problems.push_back(sentence_on(key, "A record", error));
    }
    return state;
}

std::vector<DeviceState> LabStore::states(const std::string& host) const {
    std::vector<DeviceState> all;
    try {
        for (const DeviceKey& key : devices(host)) {
            DeviceState one = state(key);
            if (one.latest || one.baseline || one.retired || one.unfinished || !one.problems.empty()) {
                all.push_back(std::move(one));
            }
        }
    } catch (const Error& error) {
        const DeviceKey key{host, "unknown"};
        all.push_back({.key = key, .problems = {sentence_on(key, "A record", error)}});
    }
    return all;
}

std::vector<DeviceState> LabStore::states() const {
    std::vector<DeviceState> all;
    for (const std::string& host : hosts()) {
        std::ranges::move(states(host), std::back_inserter(all));
    }
    return all;
}

namespace {

std::string new_device_name(const Device& device) {
    if (device.kind == DeviceKind::cpu) {
        return "cpu";
    }
    if (const auto [by, value] = identity_of(device); by > Identifier::name) {
        return (by == Identifier::uuid ? "uuid-" : "pci-") + boost::replace_all_copy(value, ":", "-");
    }
    const std::string maker = device.vendor.substr(0, device.vendor.find_first_of(" (,"));
    return fmt::format("{}-{}-{}", name_of(device.kind), maker, device.device_index);
}

// A driver that stops reporting the UUID leaves it in the folder's name.
std::string known_uuid(const DeviceState& state) {
    constexpr std::string_view prefix = "uuid-";
    const std::string name = state.key.hardware().device;
    return name.starts_with(prefix) ? name.substr(prefix.size()) : state.device.uuid;
}

// Like cards share a name, so that makes no match. A card has a history of its own under each API.
Identifier likeness(const DeviceState& state, const Device& device) {
    if (state.key.device.starts_with(DeviceKey::cuda_prefix) != is_cuda(device)) {
        return Identifier::none;
    }
    return shared_identity({.pci_address = state.device.pci_address, .uuid = known_uuid(state)}, device).by;
}

}  // namespace

DeviceKey LabStore::key_for(const std::string& host, const Device& device) const {
    if (device.kind != DeviceKind::cpu) {
        const std::vector<DeviceState> known = states(host);
        // Of the cards that a slot has held, the one that was measured last.
        const auto best = std::ranges::max_element(known, {}, [&](const DeviceState& state) {
            const bool seen = state.latest && state.latest->has_run();
            return std::tuple(likeness(state, device), !state.retired, seen ? state.latest->id : "");
        });
        if (best != known.end() && likeness(*best, device) != Identifier::none) {
            return best->key;
        }
    }
    return {host, std::string(is_cuda(device) ? DeviceKey::cuda_prefix : "") + new_device_name(device)};
}

namespace {

namespace fs = std::filesystem;

// The count orders approvals whatever the machines' clocks say; the random part keeps two at once apart.
std::string next_approval_id(const std::vector<fs::path>& earlier, const std::string& when) {
    unsigned count = 0;
    if (!earlier.empty()) {
        const std::string name = earlier.back().filename();
        std::from_chars(name.data(), name.data() + name.size(), count);
    }
    return fmt::format("{:06}-{}-{:08x}", count + 1, layout::stamp_of(when), std::random_device()());
}

std::vector<AcceptedFault> faults_of(const Nights& nights) {
    std::vector<AcceptedFault> faults;
    std::set<std::pair<std::string, Fault>> seen;
    for (const Night& night : nights) {
        for (const Finding& finding : night.summary.judgement.findings) {
            if (finding.fault && seen.emplace(finding.id, *finding.fault).second) {
                faults.push_back({finding.id, *finding.fault, finding.summary});
            }
        }
    }
    return faults;
}

}  // namespace

std::vector<fs::path> approval_files(const LabStore& store, const DeviceKey& key) {
    const fs::path folder = store.device_folder(key) / layout::approvals;
    std::vector<fs::path> files;
    for (const std::string& name : layout::names_in(folder)) {
        if (std::isdigit(static_cast<unsigned char>(name.front())) != 0 && name.ends_with(".json")) {
            files.push_back(folder / name);
        }
    }
    return files;
}

void check_approvable(const Night& night) {
    const char* cause = nullptr;
    if (!night.has_run()) {
        cause = "nothing was measured that night";
    } else if (!night.whole()) {
        cause = "the run is incomplete";
    } else if (night.pruned) {
        cause = "its raw readings were pruned";
    }
    if (cause != nullptr) {
        throw Error("approve " + night.summary.source, cause,
                    "Approve a run that finished and still has its readings.");
    }
}

std::vector<Baseline> LabStore::approvals(const DeviceKey& key) const {
    std::vector<Baseline> all;
    std::ranges::transform(approval_files(*this, key), std::back_inserter(all), read_approval);
    return all;
}

Baseline LabStore::approve(const DeviceKey& key, const Nights& nights, const std::string& approver,
                           std::vector<AcceptedSlowdown> slowdowns, std::vector<std::string> forced) const {
    std::set<std::string> ids;
    for (const Night& night : nights) {
        check_approvable(night);
        ids.insert(night.id);
    }
    const std::optional<Night> latest = state(key).latest;
    Baseline baseline{.when = utc_text(std::time(nullptr)),
                      .approver = approver,
                      .nights = {ids.begin(), ids.end()},
                      .faults = faults_of(nights),
                      .latest_night = latest ? latest->id : "",
                      .slowdowns = std::move(slowdowns),
                      .forced = std::move(forced)};
    baseline.id = next_approval_id(approval_files(*this, key), baseline.when);
    const fs::path file = device_folder(key) / layout::approvals / (baseline.id + ".json");
    layout::write_record(file, approval_text(baseline));

    // Pruning marks a night and then reads the approvals. This does the reverse, so one of the two gives way.
    try {
        for (const std::string& id : ids) {
            check_approvable(night(key, id));
        }
    } catch (const Error&) {
        layout::discard(file);
        throw;
    }
    return baseline;
}

}  // namespace tickproof
