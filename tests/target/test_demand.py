from wavefit.target.demand import RegisterDemand

BUDGET = RegisterDemand(sgprs=100, vgprs=96, agprs=32, total_vgprs=128)


def test_peaks_at_different_places_do_not_add_up():
    peak = RegisterDemand.of(vgprs=90, agprs=10).max(RegisterDemand.of(vgprs=60, agprs=50))
    assert (peak.vgprs, peak.agprs, peak.total_vgprs) == (90, 50, 110)


def test_agprs_count_against_the_total_only_in_a_unified_file():
    unified, separate = BUDGET.as_limits(unified_file=True), BUDGET.as_limits(unified_file=False)
    peak = RegisterDemand.of(vgprs=90, agprs=40)
    assert (peak.excess(unified), peak.excess(separate)) == (2, 8)
    assert (peak.spare_vgprs(unified), peak.spare_vgprs(separate)) == (-2, 6)


def test_a_margin_leaves_code_without_agprs_within_limits_that_have_none():
    limits = BUDGET._replace(agprs=0).as_limits(unified_file=False).lowered(6)
    assert RegisterDemand.of(sgprs=100, vgprs=90).fits(limits)
    assert not RegisterDemand.of(vgprs=91).fits(limits) and not RegisterDemand.of(sgprs=101).fits(limits)
