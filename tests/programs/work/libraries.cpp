// Programs that lose their time inside libraries. The argument picks one, and -DFIXED mends each.
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <malloc.h>
#include <map>
#include <string>
#include <vector>

#ifdef FIXED
constexpr bool FLAWED = false;
#else
constexpr bool FLAWED = true;
#endif

// Takes about a third of a microsecond.
static double compute(long seed)
{
    double sum = 0;
    for (int term = 1; term <= 100; term++)
        sum = sum * 0.99 + double((seed + term) & 15);
    return sum;
}

static double random_walk()
{
    double spread = 0;
#pragma omp parallel for reduction(+ : spread)
    for (unsigned walker = 0; walker < 80000; walker++) {
        unsigned seed = walker;
        int position = 0;
        for (int step = 0; step < 100; step++)
            position += (FLAWED ? rand() : rand_r(&seed)) & 1024 ? 1 : -1; // CAUSE random_walk
        spread += position * position;
    }
    return spread;
}

static double shared_stream()
{
    FILE *shared = fopen("/dev/null", "w");
#pragma omp parallel
    {
        FILE *own = fopen("/dev/null", "w");
#pragma omp for
        for (int i = 0; i < 8000000; i++)
            FLAWED ? fputc(i, shared) : fputc_unlocked(i, own); // CAUSE shared_stream
        fclose(own);
    }
    return fclose(shared);
}

static double calendar()
{
    double days = 0;
#pragma omp parallel for reduction(+ : days)
    for (time_t second = 0; second < 3000000; second++) {
        tm date{};
        if (FLAWED)
            gmtime_r(&second, &date); // CAUSE calendar
        days += FLAWED ? date.tm_yday : compute(second);
    }
    return days;
}

// Batch systems often allow one arena only, to limit the address space.
static double one_arena()
{
    mallopt(M_ARENA_MAX, FLAWED ? 1 : 64);
    double total = 0;
#pragma omp parallel for reduction(+ : total)
    for (long i = 0; i < 1500000; i++) {
        char *volatile block = (char *)malloc(4096); // CAUSE one_arena
        total += block != nullptr;
        free(block); // CAUSE one_arena
    }
    return total;
}

// A block goes back to the arena that it came from, which here is the primary thread's.
static double foreign_blocks()
{
    std::vector<void *> blocks(64);
    for (void *&block : blocks)
        block = FLAWED ? malloc(2048) : nullptr;
#pragma omp parallel for
    for (size_t at = 0; at < blocks.size(); at++)
        for (long step = 0; step < 30000; step++)
            blocks[at] = realloc(blocks[at], 2048 + step % 2 * 512); // CAUSE foreign_blocks
    return blocks[0] != nullptr;
}

static double flux_through(long cell, std::vector<double> &corners)
{
    for (int corner = 0; corner < 8; corner++)
        corners.push_back(double((cell + corner) % 17));
    double flux = 0;
    for (double value : corners)
        flux += value * value;
    return flux;
}

static double fresh_vectors()
{
    double total = 0;
#pragma omp parallel reduction(+ : total)
    {
        std::vector<double> kept;
#pragma omp for
        for (long cell = 0; cell < 10000000; cell++) {
            std::vector<double> fresh; // CAUSE fresh_vectors
            kept.clear();
            total += flux_through(cell, FLAWED ? fresh : kept);
        }
    }
    return total;
}

static double scratch_blocks()
{
    double total = 0;
#pragma omp parallel for reduction(+ : total)
    for (long i = 0; i < 20000000; i++) {
        double local[256];
        double *volatile block = FLAWED ? (double *)malloc(2048) : local; // CAUSE scratch_blocks
        block[i & 255] = double(i);
        total += block[i & 255];
        if (FLAWED)
            free(block);
    }
    return total;
}

static std::vector<double> results(long count)
{
    std::vector<double> values(count);
#pragma omp parallel for
    for (long i = 0; i < count; i++)
        values[i] = compute(i);
    return values;
}

static double printed()
{
    std::vector<double> values = results(1000000);
    FILE *file = fopen("/dev/null", "w");
    if (!FLAWED)
        fwrite(values.data(), sizeof(double), values.size(), file);
    for (size_t i = 0; FLAWED && i < values.size(); i++)
        fprintf(file, "%.17g\n", values[i]); // CAUSE printed
    return fclose(file);
}

static double streamed()
{
    std::vector<double> values = results(1000000);
    std::ofstream file("/dev/null");
    if (!FLAWED)
        file.write((const char *)values.data(), std::streamsize(sizeof(double) * values.size()));
    for (size_t i = 0; FLAWED && i < values.size(); i++)
        file << values[i] << '\n'; // CAUSE streamed
    return file.good();
}

static double parsed()
{
    static const char *const texts[] = {"3.14159265358979", "2.71828182845905e-12"};
    double total = 0;
#pragma omp parallel for reduction(+ : total)
    for (long i = 0; i < 6000000; i++)
        total += FLAWED ? atof(texts[i & 1]) : double(texts[i & 1][0]); // CAUSE parsed
    return total;
}

static double scanned()
{
    static const char *const lines[] = {"17 0.25 1e-3", "4096 -12.5 7"};
    double total = 0;
#pragma omp parallel for reduction(+ : total)
    for (long i = 0; i < 2500000; i++) {
        double x = 1, y = 2;
        if (FLAWED)
            sscanf(lines[i & 1], "%*d %lf %lf", &x, &y); // CAUSE scanned
        total += compute(long(x + y) + i);
    }
    return total;
}

// This allocates much, but only once.
static double built_once()
{
    std::vector<double *> rows(3000000);
    for (double *&row : rows)
        row = new double[4]();
    double total = results(1000000).back();
    for (double *row : rows)
        delete[] row;
    return total;
}

int main(int argc, char **argv)
{
#define PROGRAM(name) \
    {                 \
#name, name   \
    }
    const std::map<std::string, double (*)()> programs = {
        PROGRAM(random_walk),   PROGRAM(shared_stream),  PROGRAM(calendar),
        PROGRAM(fresh_vectors), PROGRAM(scratch_blocks), PROGRAM(printed),
        PROGRAM(streamed),      PROGRAM(parsed),         PROGRAM(built_once),
        PROGRAM(scanned),       PROGRAM(one_arena),      PROGRAM(foreign_blocks)};
    return argc != 2 || printf("%.15e\n", programs.at(argv[1])()) < 0;
}
