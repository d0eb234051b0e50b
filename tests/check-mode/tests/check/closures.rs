//! Check mode finds a closure's race, and none in the kernels that run closures.

use dx_kernels::prelude::*;
use dx_runtime::Result;
use dx_runtime::check::FindingKind;

use crate::clean::plans;
use crate::queue;

#[test]
fn two_items_that_write_one_cell_race() -> Result<()> {
    let queue = queue();
    let mut out = queue.zeros::<usize>(1000)?;
    for plan in plans(&queue) {
        for (wrap_at, races) in [(1000, false), (999, true)] {
            let cells = Cells::new(out.view_mut(..)?);
            let (line, scatter) = (line!(), dx_fn!(|i: usize| cells[i % wrap_at].set(i)));
            queue.iter(0..1000).__with_plan(plan).for_each(scatter)?;
            let finding = queue.wait().err().map(|error| error.finding().unwrap().clone());
            assert_eq!(finding.is_some(), races, "{plan:?}");
            if let Some(finding) = finding {
                assert_eq!((finding.kind, finding.first.location.line), (FindingKind::Race, line));
            }
        }
    }
    Ok(())
}

#[test]
fn the_consumers_are_clean() -> Result<()> {
    let (queue, len) = (queue(), 20_001u32);
    let thirds = || (0..len).filter(|n| n % 3 == 0);
    for plan in plans(&queue) {
        let all = || queue.iter(0..len).__with_plan(plan);
        let is_third = dx_fn!(|n: &u32| n.is_multiple_of(3));
        let add = dx_fn!(|a: u32, b: u32| a + b);
        assert_eq!(all().filter(is_third).sum()?, thirds().sum::<u32>());
        assert_eq!(all().filter(is_third).reduce(add)?, Some(thirds().sum()));
        assert_eq!(all().max_by_key(dx_fn!(|n| n % 1000))?, Some(19_999));
        assert!(queue.download(&all().filter(is_third).collect()?)?.into_iter().eq(thirds()));
        let triangular = (0..len).map(|n| n * (n + 1) / 2);
        assert!(queue.download(&all().scan(0, add)?)?.into_iter().eq(triangular));
    }
    Ok(())
}
