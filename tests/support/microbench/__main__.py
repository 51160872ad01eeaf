from tests.support.microbench import ROWS, times
from tests.support.microbench.harness import NoSuchPath

for name in ROWS:
    try:
        simulated, measured = times(name)
        print(f"{name:48} {simulated:10.2f} {measured:10.2f} {simulated / measured - 1:+8.1%}")
    except NoSuchPath as error:
        print(f"{name:48} {error}")
