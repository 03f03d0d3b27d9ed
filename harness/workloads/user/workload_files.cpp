#include "workloads/user/workload_files.hpp"

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "model/units.hpp"
#include "system/libraries.hpp"
#include "workloads/user/description.hpp"
#include "workloads/user/source.hpp"

namespace tickproof::user {
namespace {

namespace fs = std::filesystem;

// This also bounds how deep dotted keys can nest.
constexpr std::int64_t description_limit_bytes = 16 * kibibyte;
constexpr std::size_t most_files = 64;

std::vector<std::string> files_in(const std::string& folder) {
    std::vector<std::string> files;
    std::error_code failure;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, failure)) {
        const std::string name = entry.path().filename();
        if (boost::iends_with(name, ".toml") && !name.starts_with('.')) {
            files.push_back(entry.path());
        }
    }
    if (files.empty()) {
        throw Error("use the workloads in " + folder, failure ? failure.message() : "it holds no .toml file",
                    "Name a workload file, or a folder of them.");
    }
    std::ranges::sort(files);
    return files;
}

std::string label_of(const fs::path& file) {
    std::string label = file.stem();
    std::ranges::replace_if(label, !(boost::is_alnum(std::locale::classic()) || boost::is_any_of("_.-")),
                            '_');
    return label;
}

bool is_cuda_source(const std::string& name) {
    return boost::iends_with(name, ".cu") || boost::iends_with(name, ".ptx");
}

std::optional<Field> source_under(const Field& top, bool cuda) {
    std::optional<Field> found;
    for (const Field& item : top.at("source").items(2)) {
        if (is_cuda_source(item.text()) == cuda) {
            if (found) {
                throw item.place().mistake("both sources are for one API",
                                           "Give at most a .cl file, and a .cu or .ptx file.");
            }
            found = item;
        }
    }
    return found;
}

// The values of these keys, wherever a launch can have them.
std::string checksum_of_keys(const Field& top, std::initializer_list<const char*> keys) {
    std::ostringstream text;
    std::vector<Field> tables =
        top.find("launch") ? top.at("launch").items(description_limit_bytes) : std::vector<Field>{};
    tables.push_back(top);
    for (const Field& table : tables) {
        for (const char* key : keys) {
            if (const std::optional<Field> field = table.find(key)) {
                text << key << toml::toml_formatter(*field->node);
            }
        }
    }
    return checksum_of(text.str());
}

void add_ingredients(workload::UserKernel& user, const Field& top, const Source& source,
                     const std::set<std::string>& data_files) {
    const auto add = [&](std::string what, std::string checksum) {
        user.ingredients.push_back(std::move(what));
        user.ingredient_checksums.push_back(std::move(checksum));
    };
    add("source", source.own_checksum);
    for (const auto& [name, checksum] : source.header_checksums) {
        add("header " + name, checksum);
    }
    add("name", checksum_of_keys(top, {"kernel"}));
    add("build options", checksum_of_keys(top, {"options"}));
    add("work sizes", checksum_of_keys(top, {"global", "local", "grid", "block"}));
    add("arguments", checksum_of_keys(top, {"argument", "arguments"}));
    std::string data;
    for (const std::string& file : data_files) {
        data += sha256_of_file(file);
    }
    add("data files", checksum_of(data));
}

void note_description(workload::UserKernel& user, const Description& description,
                      std::set<std::string>& data_files) {
    std::vector<std::string> names(description.launches.size());
    std::ranges::transform(description.launches, names.begin(), &DescribedLaunch::name);
    user.kernel = boost::join(names, " + ");
    user.launches = names.size() > 1 ? names : std::vector<std::string>{};
    user.bytes = description.bytes;
    user.flops = description.flops;
    for (const Argument& argument : description.arguments) {
        user.checked_bytes += argument.expect ? static_cast<std::int64_t>(argument.bytes()) : 0;
        user.double_precision |= argument.holds_data() && argument.type->name == "double";
        for (const std::optional<Content>& content : {argument.init, argument.expect}) {
            if (content && content->kind == Content::Kind::file) {
                data_files.insert(content->file);
            }
        }
    }
}

}  // namespace

std::vector<WorkloadFile> list_workload_files(const std::vector<std::string>& named,
                                              const std::string& versus) {
    std::error_code absent;
    const bool many = named.size() > 1 || (!named.empty() && fs::is_directory(named.front(), absent));
    if (!versus.empty()) {
        if (many || named.empty() || fs::is_directory(versus, absent)) {
            throw Error("use --versus", "it sets one workload file against one other",
                        "Give --workload FILE --versus FILE.");
        }
        return {{named.front()}, {versus, workload::versus_label}};
    }
    std::vector<WorkloadFile> files;
    for (const std::string& name : named) {
        for (const std::string& path : fs::is_directory(name, absent) ? files_in(name) : std::vector{name}) {
            const WorkloadFile file{path, many ? label_of(path) : "", many};
            if (const auto twin = std::ranges::find(files, file.label, &WorkloadFile::label);
                twin == files.end()) {
                files.push_back(file);
            } else if (!fs::equivalent(twin->path, path, absent)) {
                throw Error(fmt::format("use both {} and {}", twin->path, path),
                            "their ids would be the same", "Rename one of them.");
            }
            if (files.size() > most_files) {
                throw Error("use the workloads in " + name,
                            fmt::format("a run takes at most {} files", most_files),
                            "Split them over several runs.");
            }
        }
    }
    return files;
}

bool applies_under(const WorkloadFile& file, bool cuda) {
    try {
        return source_under(parse_workload(read_file(file.path, description_limit_bytes), file.path).top(),
                            cuda)
            .has_value();
    } catch (const Error&) {
        return true;  // so that reading it reports the mistake
    }
}

Points read_workload_file(const WorkloadFile& file, bool cuda) {
    const std::string text = read_file(file.path, description_limit_bytes);
    const TomlFile parsed = parse_workload(text, file.path);
    const Field top = parsed.top();
    const std::optional<Field> source_name = source_under(top, cuda);
    if (!source_name) {
        throw top.at("source").place().mistake(
            fmt::format("there is no source for {}", cuda ? "CUDA" : "OpenCL"),
            fmt::format("Use --api {}, or give `source` one file for each API.", cuda ? "opencl" : "cuda"));
    }
    const fs::path source_path = fs::path(file.path).parent_path() / source_name->text();
    Points points;
    std::set<std::string> data_files;
    std::set<std::string> all_options;
    for (const Point& point : read_points(top)) {
        workload::UserKernel& user =
            points.emplace_back(workload::UserKernel{.file = file.path,
                                                     .full_path = fs::absolute(file.path),
                                                     .label = file.label,
                                                     .source_file = source_path,
                                                     .point = point.id(),
                                                     .axes = point.axes,
                                                     .values = point.values});
        try {
            const Description description = describe(top, point, cuda);
            note_description(user, description, data_files);
            all_options.insert(description.options);
        } catch (const Error& mistake) {
            refuse_point(user, mistake);
        }
    }
    require_a_point(points);

    Source source;
    try {
        source = read_source(source_path, boost::join(all_options, " "));
    } catch (const Error& failure) {
        throw source_name->place().mistake(
            failure.what(),
            failure.remedy().empty() ? "Paths start from the workload file's folder." : failure.remedy());
    }
    const std::string checksum = checksum_of(text + source.text);
    for (workload::UserKernel& user : points) {
        user.source_checksum = checksum;
    }
    points.front().description = text;
    points.front().source = source.text;
    add_ingredients(points.front(), top, source, data_files);
    return points;
}

void refuse_point(workload::UserKernel& point, const Error& mistake) {
    if (!point.is_sweep()) {
        throw Error(mistake);
    }
    point.refusal = mistake.problem();
    point.remedy = mistake.remedy();
}

void require_a_point(const Points& points) {
    if (std::ranges::none_of(points, &std::string::empty, &workload::UserKernel::refusal)) {
        throw Error::of_problem(points.front().refusal, points.front().remedy);
    }
}

Points refused_file(const WorkloadFile& file, const Error& mistake) {
    if (!file.one_of_many) {
        throw Error(mistake);
    }
    return {{.file = file.path,
             .full_path = fs::absolute(file.path),
             .label = file.label,
             .refusal = mistake.problem(),
             .remedy = mistake.remedy()}};
}

}  // namespace tickproof::user
