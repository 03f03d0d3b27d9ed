#include "lab/store/store_records.hpp"

#include <fmt/format.h>

#include <utility>

#include "model/error.hpp"
#include "model/units.hpp"
#include "runs/json.hpp"
#include "system/files.hpp"

namespace tickproof::json {

template <typename V>
void fields(V& v, AcceptedFault& accepted) {
    v("id", accepted.id);
    v("fault", accepted.fault);
    v("summary", accepted.summary);
}

template <typename V>
void fields(V& v, AcceptedSlowdown& accepted) {
    v("id", accepted.id);
    v("summary", accepted.summary);
}

template <typename V>
void fields(V& v, Baseline& baseline) {
    v("when", baseline.when);
    v("approver", baseline.approver);
    v("nights", baseline.nights);
    v("accepted_faults", baseline.faults);
    v("latest_night", baseline.latest_night);
    v.added("accepted_slowdowns", baseline.slowdowns);
    v.optional("forced", baseline.forced);
}

template <typename V>
void fields(V& v, FleetRound::Node& node) {
    v("earlier_nights", node.earlier_nights);
    v("fate", node.fate);
}

template <typename V>
void fields(V& v, FleetRound& round) {
    v("started_unix_s", round.started);
    v("nodes", round.nodes);
}

// Most of a run's findings are kept as [id, verdict, value], which is all that a comparison reads of them.
void night_documents(FieldWriter& v, const Night& night) {
    Judgement run = night.summary.judgement;
    Value brief(rapidjson::kArrayType);
    const auto minor = [](const Finding& finding) { return !finding.fault && !finding.key; };
    for (const Finding& finding : run.findings) {
        if (minor(finding)) {
            Value row(rapidjson::kArrayType);
            row.PushBack(encode(finding.id), allocator);
            row.PushBack(encode(finding.verdict), allocator);
            row.PushBack(encode(finding.value), allocator);
            brief.PushBack(row, allocator);
        }
    }
    std::erase_if(run.findings, minor);
    v.add("brief_findings", std::move(brief));
    v.add("manifest", encode_manifest(night.summary.manifest));
    v.add("run", encode_judgement(run));
    v.add("verdict", encode_judgement(night.verdict));
}

void night_documents(const FieldReader& v, Night& night) {
    night.summary.manifest = decode_manifest(member(v.object, "manifest"));
    night.summary.judgement = decode_judgement(member(v.object, "run"));
    night.verdict = decode_judgement(member(v.object, "verdict"));
    const Value& brief = member(v.object, "brief_findings");
    expect(brief.IsArray(), "a list of brief findings");
    Findings& findings = night.summary.judgement.findings;
    findings.reserve(findings.size() + brief.Size());
    for (const Value& row : items(brief)) {
        expect(row.IsArray() && row.Size() == 3, "a brief finding of three parts");
        findings.push_back({.id = decode<std::string>(row[0]),
                            .verdict = decode<Grade>(row[1]),
                            .value = decode<std::optional<double>>(row[2])});
    }
}

template <typename V>
void fields(V& v, NightRecord& record) {
    v("when", record.night.when);
    v("kind", record.night.kind);
    v.optional("confirms", record.night.confirms);
    v.optional("baseline", record.night.baseline);
    v("raw_bytes", record.raw_bytes);
    night_documents(v, record.night);
}

}  // namespace tickproof::json

namespace tickproof {
namespace {

// The version of a store's layout and of its records. Runs have a version of their own.
constexpr int store_format = 1;

std::string record_text(json::Value content, const char* kind, json::Layout layout) {
    json::FieldWriter record{std::move(content)};
    record("format", store_format);
    record("tickproof", kind);
    return json::print(record.object, layout) + "\n";
}

template <typename Decode>
auto read_record(const std::filesystem::path& path, const std::string& kind, Decode decode) {
    // A night's record is about 100 KiB.
    constexpr std::uintmax_t limit_bytes = 8 * mebibyte;
    const std::string text = read_file(path, limit_bytes);
    try {
        const json::Value document = json::parse(text);
        const json::Value& format = json::member(document, "format");
        if (json::as_text(json::member(document, "tickproof")) != kind || !format.IsInt() ||
            format.GetInt() < 1) {
            throw json::Malformed("it is not the record of a tickproof " + kind);
        }
        if (format.GetInt() > store_format) {
            throw Error(
                "read " + path.string(),
                fmt::format("it has format {}, from a newer tickproof; this one reads up to format {}",
                            format.GetInt(), store_format),
                "Upgrade tickproof on this machine.");
        }
        return decode(document);
    } catch (const json::Malformed& cause) {
        throw Error("read " + path.string(), cause.what(), "Restore the file from a copy of the store.");
    }
}

}  // namespace

std::string store_file_text() {
    return record_text(json::Value(rapidjson::kObjectType), "store", json::Layout::pretty);
}

void check_store_file(const std::filesystem::path& path) {
    read_record(path, "store", [](const json::Value&) {});
}

std::string night_text(const NightRecord& record) {
    return record_text(json::encode(record), "night", json::Layout::line);
}

NightRecord read_night(const std::filesystem::path& path) {
    return read_record(path, "night", json::decode<NightRecord>);
}

std::string round_text(const FleetRound& round) {
    return record_text(json::encode(round), "round", json::Layout::pretty);
}

FleetRound read_round(const std::filesystem::path& path) {
    return read_record(path, "round", json::decode<FleetRound>);
}

std::string approval_text(const Baseline& baseline) {
    return record_text(json::encode(baseline), "approval", json::Layout::pretty);
}

Baseline read_approval(const std::filesystem::path& path) {
    Baseline baseline = read_record(path, "approval", json::decode<Baseline>);
    baseline.id = path.stem();
    return baseline;
}

}  // namespace tickproof
