// Time that goes into turning numbers into text, or text into numbers.
#include "analysis/advice/sampled_loss.h"
#include "profile/sample_causes.h"

// Most programs print a little, and that should not be a finding in a short run.
static const double LEAST_SHARE = 0.08;

static bool is_converting(const struct advisor *advisor, const struct weight *weight,
                          const void *service)
{
    const struct profile *profile = advisor->query->profile;
    return weight_is_work(weight) && !advisor_has_claimed(advisor, weight) &&
           sample_service(profile, weight->sample) == *(const enum library_service *)service &&
           sample_work_part(profile, weight->sample) == PART_COMPUTING;
}

static const char *binary_form(const struct source_location *place, bool writes)
{
    if (source_is_fortran(place))
        return writes ? "one `write` of a whole array to a file with `form='unformatted'`"
                      : "one `read` of a whole array from a file with `form='unformatted'`";
    if (source_is_cpp(place))
        return writes ? "`ostream::write` of whole arrays. If it must be text, `std::to_chars` is "
                        "faster"
                      : "`istream::read` of whole arrays. If it must be text, `std::from_chars` is "
                        "faster";
    return writes ? "`fwrite` of whole arrays" : "`fread` of whole arrays";
}

static void advise_on_conversion(struct advisor *advisor, enum library_service service)
{
    SCOPED(sampled_loss_deinit)
    struct sampled_loss loss = {advisor, MEASURE_CPU, is_converting, .context = &service};
    if (!sampled_loss_measure(&loss) || loss.hot.total_s < LEAST_SHARE * advisor->costs.elapsed_s)
        return;
    bool writes = service == SERVICE_FORMAT;
    sampled_loss_report(
        &loss,
        (struct finding){
            .kind = FINDING_FORMATTED_IO,
            .cause = writes ? "output" : "input",
            .headline = writes ? "The time goes into writing values one by one as text."
                               : "The time goes into reading values one by one from text.",
            .evidence = sampled_loss_describe(&loss, writes ? "Formatting" : "Parsing"),
            .remedy = pool_format(advisor->pool, "%s less, or use a binary format, with %s.",
                                  writes ? "Write" : "Read", binary_form(&loss.place, writes))});
}

void advise_on_formatted_io(struct advisor *advisor)
{
    advise_on_conversion(advisor, SERVICE_FORMAT);
    advise_on_conversion(advisor, SERVICE_PARSE);
}
