#include "lab/nightly/night_storing.hpp"

#include <fmt/format.h>

#include "lab/evidence.hpp"
#include "lab/nightly/night_verdicts.hpp"
#include "store/lab/layout.hpp"
#include "system/machine.hpp"

namespace tickproof::nightly {
namespace {

namespace fs = std::filesystem;

Finding links_finding(const LabStore& store, const DeviceKey& key, const std::vector<std::string>& nights) {
    Table table{.columns = {"page", "what it shows"}};
    const auto add = [&](const char* name, const fs::path& folder, const char* content) {
        table.links.push_back(
            {.row = table.rows.size(),
             .path = (folder / "report.html").lexically_relative(store.verdict_folder(key, nights.back()))});
        table.rows.push_back({name, content});
    };
    add("Tonight's run", store.run_folder(key, nights.front()), "Every finding, with its evidence");
    for (std::size_t rerun = 1; rerun < nights.size(); ++rerun) {
        add("A rerun", store.run_folder(key, nights[rerun]), "The suspected suites, measured again");
    }
    add("History", store.history_folder(key), "Each metric over the nights");
    return {.id = "nightly/stored",
            .summary = fmt::format("The store keeps this night as {} of {}.", nights.front(), key.name()),
            .figures = {{.name = "nightly-pages",
                         .title = "The readings behind this verdict have pages of their own",
                         .caption = "The links work within the store, or a copy of it.",
                         .body = std::move(table)}}};
}

// A pass that the store does not have is none: the fleet cannot see it.
bool commit_record(const Setting& setting, NightWriter& writer, Night record, Judgement& verdict) {
    record.verdict = verdict;
    const auto note = [&](const std::string& cause) {
        verdict.notices.push_back("The store has no record of this night: " + cause);
        add_doubt(verdict, {DoubtKind::verbatim, "the night could not be stored"});
    };
    const bool stored = try_to_write(note, [&] { writer.commit(std::move(record)); });
    if (stored && verdict.result == Result::fail) {
        setting.show_progress();
    }
    return stored;
}

void write_page(const Setting& setting, Judgement page, const Redaction& redaction, const fs::path& folder) {
    redaction.apply(page);
    try_to_write(setting.log, [&] {
        layout::make_folders(folder);
        write_verdict(page, folder);
    });
}

}  // namespace

void store_night(const Setting& setting, NightWriter& writer, const ComparedRuns& runs,
                 const std::string& baseline_id, DeviceNight& night) {
    Judgement& verdict = night.verdict;
    Redaction redaction = setting.redaction;
    describe_evidence(verdict, runs, setting.policy, redaction);
    const Night record{.confirms = night.nights.empty() ? "" : night.nights.front(),
                       .baseline = baseline_id,
                       .summary = runs.candidate.back()};
    night.nights.push_back(writer.id());
    if (!commit_record(setting, writer, record, verdict)) {
        for (Change& change : verdict.changes) {
            change.readings.clear();
        }
        verdict.notices.push_back(
            fmt::format("Its readings stay in {} for three days.", writer.run_folder().string()));
        return;
    }
    write_evidence(verdict, runs, redaction, writer.verdict_folder());
    Judgement page = verdict;
    // A lab's machines are alike, and so would their pages be.
    page.title =
        fmt::format("{} on {}, night {}", night.seat.device.name, night.seat.key.host, night.nights.front());
    add_night_finding(page, links_finding(setting.store, night.seat.key, night.nights));
    write_page(setting, std::move(page), redaction, writer.verdict_folder());
}

DeviceNight record_unmeasured(const Setting& setting, const Seat& seat, NightKind kind, Judgement verdict) {
    DeviceNight night{.seat = seat, .verdict = std::move(verdict)};
    try {
        NightWriter writer(setting.store, seat.key, {}, kind);
        const Manifest known{
            .version = TICKPROOF_VERSION, .machine = describe_machine(), .device = seat.device};
        if (commit_record(setting, writer, {.kind = kind, .summary = {.manifest = known}}, night.verdict)) {
            night.nights = {writer.id()};
            write_page(setting, night.verdict, setting.redaction, writer.verdict_folder());
        }
    } catch (const Error& error) {
        night.verdict.notices.push_back("The store has no record of this night: " + error.in_full());
    }
    return night;
}

}  // namespace tickproof::nightly
