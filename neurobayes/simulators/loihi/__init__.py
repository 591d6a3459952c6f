"""Everything particular to Loihi. Importing this package makes nengo-loihi ready for use."""

from neurobayes.simulators.loihi import numpy2

numpy2.adapt()
