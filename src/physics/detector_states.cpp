// The part of barycentring that does not depend on the source: the Earth's orbit, rotation and clock.
#include "physics/barycentre.hpp"
#include "support/portable_math.hpp"

#include <erfa.h>
#include <erfam.h>

#include <cmath>
#include <map>

namespace cwsearch {
namespace {

/// On Earth-fixed axes (LIGO-T980044, as tabulated in LAL).
struct Site {
    Vector3 vertex;        ///< [m]
    Vector3 x_arm, y_arm;  ///< A resonant bar has only the first, along its axis
};

constexpr Site hanford{{-2161414.92636, -3834695.17889, 4600350.22664},
                       {-0.22389266154, 0.79983062746, 0.55690487831},
                       {-0.91397818574, 0.02609403989, -0.40492342125}};

constexpr Site cascina{{4546374.09900, 842989.697626, 4378576.96241},
                       {-0.70045821479, 0.20848948619, 0.68256166277},
                       {-0.05379255368, -0.96908180549, 0.24080451708}};

/// In the order of Detector.
constexpr Site sites[] = {
    {{3856309.94926, 666598.956317, 5019641.41725},
     {-0.44530676905, 0.86651354130, 0.22551311312},
     {-0.62605756776, -0.55218609524, 0.55058372486}},
    hanford,
    hanford,
    {{-3777336.024, 3484898.411, 3765313.697}, {-0.3759040, -0.8361583, 0.3994189}, {0.7164378, 0.01114076, 0.6975620}},
    {{-74276.0447238, -5496283.71971, 3224257.01744},
     {-0.95457412153, -0.14158077340, -0.26218911324},
     {0.29774156894, -0.48791033647, -0.82054461286}},
    cascina,
    // C1
    {{-2490649.58347, -4658699.68211, 3562064.11403},
     {-0.26480331633, -0.49530818538, -0.82737476706},
     {0.88188012386, -0.47147369718, 0}},
    // E0, the Einstein Telescope's null stream
    {{4542405.95075, 835639.650438, 4384075.19902}, {}, {}},
    // E1
    {{4546374.099, 842989.697626, 4378576.96241},
     {-0.70045821479, 0.20848948619, 0.68256166277},
     {-0.39681482542, -0.73500471881, 0.54982366052}},
    // E2
    {{4539369.51685, 845074.592488, 4385402.57904},
     {0.30364338937, -0.94349420500, -0.13273800225},
     {0.70045821479, -0.20848948619, -0.68256166277}},
    // E3
    {{4542405.95075, 835639.650438, 4384075.19902},
     {0.39681482542, 0.73500471881, -0.54982366052},
     {-0.30364338937, 0.94349420500, 0.13273800225}},
    // I1
    {{1348971.15479, 5857428.26577, 2127569.25209},
     {0.38496278183, -0.39387275094, 0.83466634811},
     {0.89838844906, -0.04722636126, -0.43665531647}},
    // T1
    {{-3946408.99111, 3366259.02802, 3699150.69233},
     {0.64896940530, 0.76081450498, 0},
     {-0.44371376921, 0.37848471479, -0.81232223390}},
    // U1, which has no site yet
    {},
    // V0
    cascina,
    // A1, the first of the bars
    {{-113258.96414, -5504083.37391, 3209895.67981}, {0.6346736, -0.4009308, -0.6606390}, {}},
    // B1
    {{-2359488.71453, 4877215.71259, -3354160.03274}, {0.2303462, -0.4761406, -0.8486641}, {}},
    // N1
    {{4644109.99868, 1044253.42477, 4231047.13307}, {0.6203944, -0.5725037, -0.5360506}, {}},
    // O1
    {{4392467.33007, 929508.666967, 4515029.13071}, {0.6445041, -0.5736554, -0.5055036}, {}},
};
static_assert(std::size(sites) == std::size(detector_names));

constexpr double earth_spin = 7.2921151e-5;  // [rad/s]
constexpr double gps_epoch_julian_date = 2444244.5;
constexpr double tai_minus_gps = 19;  // [s]

/// Greenwich mean sidereal time [rad]. UTC stands in for UT1, as in LALPulsar; that is worth up to 1.4 microseconds.
double sidereal_angle(GpsTime time) {
    const auto tai_minus_utc = [](double seconds) {
        int year = 0, month = 0, day = 0;
        double fraction = 0, difference = 0;
        eraJd2cal(gps_epoch_julian_date, seconds / ERFA_DAYSEC, &year, &month, &day, &fraction);
        eraDat(year, month, day, fraction, &difference);
        return difference;
    };
    // ERFA sets up its table of leap seconds on first use, without a lock.
    [[maybe_unused]] static const double first_use = tai_minus_utc(0);
    const double tai = time.seconds() + tai_minus_gps;
    const double utc = tai - tai_minus_utc(tai - tai_minus_utc(tai));
    return eraGmst82(gps_epoch_julian_date, utc / ERFA_DAYSEC);
}

/// TDB - TT at the Earth's centre [s], for days of TT since the GPS epoch. LALPulsar's series lacks the slow growth
/// of the annual term (Fairhead and Bretagnon 1990), which reaches 4 microseconds in 2040. So that both programs
/// measure phase on one clock, it is taken out here too.
double einstein_delay(double days) {
    const double millennia = (gps_epoch_julian_date - ERFA_DJ00 + days) / ERFA_DJM;
    return eraDtdb(gps_epoch_julian_date, days, 0, 0, 0, 0) -
           102.156724e-6 * millennia * std::sin(6283.075849991 * millennia + 4.249032005);
}

/// What changes over weeks, and takes ERFA hundreds of terms.
struct SlowTerms {
    std::array<Vector3, 3> to_j2000{};  ///< Rows of the rotation from the axes that mean sidereal time refers to
    double einstein_delay = 0;
    double einstein_rate = 0;
};

/// Cubic interpolation between knots at fixed times, good to 10 ns.
class SlowTermsTable {
public:
    explicit SlowTermsTable(TimingPrecision precision) : relativistic_(precision == TimingPrecision::relativistic) {}

    SlowTerms at(GpsTime time) {
        const double position = time.seconds() / knot_seconds, below = std::floor(position), x = position - below;
        const double weights[] = {-x * (x - 1) * (x - 2) / 6, (x * x - 1) * (x - 2) / 2, -x * (x + 1) * (x - 2) / 2,
                                  x * (x * x - 1) / 6};
        const double slopes[] = {-(3 * x * x - 6 * x + 2) / 6, (3 * x * x - 4 * x - 1) / 2,
                                 -(3 * x * x - 2 * x - 2) / 2, (3 * x * x - 1) / 6};
        SlowTerms terms;
        for (int k = 0; k < 4; ++k) {
            const SlowTerms& known = knot(static_cast<std::int64_t>(below) + k - 1);
            for (int row = 0; row < 3; ++row) {
                for (int axis = 0; axis < 3; ++axis)
                    terms.to_j2000[row][axis] += weights[k] * known.to_j2000[row][axis];
            }
            terms.einstein_delay += weights[k] * known.einstein_delay;
            terms.einstein_rate += slopes[k] / knot_seconds * known.einstein_delay;
        }
        return terms;
    }

private:
    static constexpr double knot_seconds = 4 * ERFA_DAYSEC;

    const SlowTerms& knot(std::int64_t index) {
        const auto [found, is_new] = knots_.try_emplace(index);
        SlowTerms& terms = found->second;
        if (!is_new) return terms;
        const double days = (static_cast<double>(index) * knot_seconds + tai_minus_gps + ERFA_TTMTAI) / ERFA_DAYSEC;
        double from_j2000[3][3];
        eraIr(from_j2000);
        // LALPulsar's Newtonian timing leaves out precession and nutation too.
        if (relativistic_) {
            eraPnm80(gps_epoch_julian_date, days, from_j2000);
            terms.einstein_delay = einstein_delay(days);
        }
        eraRz(eraEqeq94(gps_epoch_julian_date, days), from_j2000);
        for (int row = 0; row < 3; ++row)
            terms.to_j2000[row] = {from_j2000[0][row], from_j2000[1][row], from_j2000[2][row]};
        return terms;
    }

    bool relativistic_;
    std::map<std::int64_t, SlowTerms> knots_;
};

/// (x x - y y) / 2 for the arms x and y. For a bar it is x x, less its trace, to which no wave couples.
void set_response(DetectorState& state, const Vector3& x, const Vector3& y) {
    const bool is_bar = y == Vector3{};
    const auto element = [&](int i, int j) {
        return static_cast<float>(is_bar ? x[i] * x[j] - (i == j ? dot(x, x) / 3 : 0)
                                         : (x[i] * x[j] - y[i] * y[j]) / 2);
    };
    state.response = {(element(0, 0) - element(1, 1)) / 2, element(0, 1), element(0, 2), element(1, 2)};
    state.polar_response = element(2, 2);
}

void place_sun(DetectorState& state, const Motion& earth, const Motion& sun) {
    Vector3 rate;
    for (int axis = 0; axis < 3; ++axis) {
        state.from_sun[axis] = (earth.position[axis] - sun.position[axis]) / astronomical_unit;
        rate[axis] = (earth.velocity[axis] - sun.velocity[axis]) / astronomical_unit;
        state.from_sun_rate[axis] = static_cast<float>(rate[axis]);
    }
    state.sun_distance = std::sqrt(dot(state.from_sun, state.from_sun));
    state.from_sun_rate[3] = static_cast<float>(dot(state.from_sun, rate) / state.sun_distance);
}

}  // namespace

std::vector<DetectorState> detector_states(const Ephemeris& ephemeris, Detector detector,
                                           std::span<const GpsTime> times, TimingPrecision precision) {
    const Site& site = sites[static_cast<int>(detector)];
    // Kept from call to call, since a simulation asks for one SFT's times at a time.
    thread_local std::map<TimingPrecision, SlowTermsTable> tables;
    SlowTermsTable& slow_terms = tables.try_emplace(precision, precision).first->second;
    std::vector<DetectorState> states;
    states.reserve(times.size());
    for (const GpsTime time : times) {
        DetectorState& state = states.emplace_back(DetectorState{.time = time});
        const double angle = sidereal_angle(time), cosine = portable::cos(angle), sine = portable::sin(angle);
        const auto turned = [&](const Vector3& fixed) {
            return Vector3{cosine * fixed[0] - sine * fixed[1], sine * fixed[0] + cosine * fixed[1], fixed[2]};
        };
        set_response(state, turned(site.x_arm), turned(site.y_arm));
        if (precision == TimingPrecision::none) continue;

        const Motion earth = ephemeris.earth(time);
        const SlowTerms slow = slow_terms.at(time);
        const Vector3 vertex = turned(site.vertex), velocity{-earth_spin * vertex[1], earth_spin * vertex[0], 0};
        for (int axis = 0; axis < 3; ++axis) {
            state.motion.position[axis] = earth.position[axis] + dot(slow.to_j2000[axis], vertex) / ERFA_CMPS;
            state.motion.velocity[axis] = earth.velocity[axis] + dot(slow.to_j2000[axis], velocity) / ERFA_CMPS;
        }
        state.einstein_delay = slow.einstein_delay;
        state.einstein_rate = slow.einstein_rate;
        if (precision == TimingPrecision::relativistic) place_sun(state, earth, ephemeris.sun(time));
    }
    return states;
}

}  // namespace cwsearch
