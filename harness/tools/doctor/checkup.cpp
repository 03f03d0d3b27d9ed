#include "tools/doctor/checkup.hpp"

#include "model/run.hpp"
#include "runs/json.hpp"

namespace tickproof::json {

void fields(FieldWriter& v, const Observation& observation) {
    v("topic", observation.topic);
    v("text", observation.text);
    v("gap", observation.is_gap());
    v("remedy", observation.remedy);
}

void fields(FieldWriter& v, const Diagnosis& diagnosis) {
    v("format", format_version);
    v("usable", diagnosis.usable);
    v("summary", diagnosis.summary);
    v("observations", diagnosis.checkup);
}

}  // namespace tickproof::json

namespace tickproof {

std::string diagnosis_text(const Diagnosis& diagnosis) {
    return json::print(json::encode(diagnosis), json::Layout::pretty) + "\n";
}

}  // namespace tickproof
