#include <set>

#include "audit/audit.hpp"
#include "cli/commands.hpp"
#include "cli/publish.hpp"
#include "model/error.hpp"
#include "store/import/import.hpp"
#include "store/run_folder.hpp"

namespace tickproof {
namespace {

ColumnRoles column_roles(const std::vector<std::string>& requests) {
    ColumnRoles roles;
    for (const std::string& request : requests) {
        const std::size_t sign = request.find('=');
        if (sign == std::string::npos ||
            !roles.emplace(request.substr(0, sign), request.substr(sign + 1)).second) {
            throw Error("use --column " + request,
                        sign == std::string::npos ? "it has no =" : "that role has a column already",
                        "Give each role once, as in --column time=elapsed.");
        }
    }
    return roles;
}

}  // namespace

int audit_command(const AuditOptions& options, const OutputOptions& output) {
    const ColumnRoles roles = column_roles(options.columns);
    std::vector<ImportedFile> files;
    std::set<std::filesystem::path> seen;
    for (const std::string& path : options.files) {
        files.push_back(import_file(path, roles));
        if (!seen.insert(std::filesystem::canonical(path)).second) {
            throw Error("use " + path, "it is given twice, and would count as two processes",
                        "Give each file once.");
        }
    }
    const Judgement judgement = audit(files);
    return publish(judgement, claim_folder(output.out), output);
}

}  // namespace tickproof
