"""The English words that tell a person from a thing."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

PEOPLE = word_set("""
    user customer client passenger traveler traveller guest member person people patient employee contact
    owner holder cardholder accountholder spouse partner wife husband child children kid dependent
    dependant mother father beneficiary applicant borrower tenant student buyer sender recipient
    author attendee doctor manager friend subscriber caller guardian requester assignee signer
    billing shipping identity
""")

MERCHANTS = word_set("""
    merchant vendor store shop business company employer brand product item bank institution category
    airline airport hotel restaurant organization organisation biller payee city place location
""")

THINGS = MERCHANTS | word_set("""
    account tool function plan goal budget bill subscription card file transaction order flight service
    project team fund model method event
""")

# In the name of a field or a tool, these leave its subject as it is: get_user_details is about a user.
FILLERS = word_set("""
    get fetch load read lookup look up find search list update my current detail info information data
    record profile summary result primary secondary main internal external unique
""")

# Names that are also everyday words. They are masked only where they read as a name.
EVERYDAY = word_set("""
    will bill may june april august march jan mar jun mark grant rob pat sue art chase hope grace faith joy
    rose lily daisy ivy iris violet dawn summer autumn winter spring sky rain river brook brooks penny rich
    frank jack drew chip cash buck bob don ray guy max miles lane dean earl gene jean carol holly amber
    crystal ruby pearl jade hazel olive ginger sandy rusty hunter mason cook baker carter porter taylor
    miller fisher farmer butler barber price young long short little small strong best good love king prince
    bishop knight page wood woods stone hill hall park parks field fields ford bell bush brown green white
    black gray grey gold silver day days week weeks banks bank bond nickel pound money north south east west
    church street wall ward wells rice berry bird fox wolf lamb fish swift sharp wise free low case check
    marsh moon sun star snow frost storm post read reed cross gates house close early march major chance
    he an do so to no on in or go me my us be is as at it am are the and you can man son ma pa ha hi ok
    van von de del della der den di da du la le al el bin ben dos st per net pay fee tax new one ten
    tab alpha anon asp bros burger cop couture doc eta fella gal indie kale karma limo lux maxi meta org para
    pi romaine sim sims telly tiara til uni var versa viking
""")

# Never a name, though they stand where one could.
NOT_NAMES = word_set("""
    mr mrs ms miss mx dr prof sir madam jr sr ii iii iv md phd the and or of not none null unknown na n/a
    string test demo sample example anonymous default admin system support service services help info sales
    team noreply reply hello hi hey thanks thank please yes no ok okay sorry sure here there just also very
    user customer client guest member passenger agent assistant account card credit debit gift id name first
    last full middle date birth dob email phone address number type self me you your my our their his her
    joint primary secondary shared household personal business gold silver platinum premium basic economy
    regular checking savings required optional same other this that with from for but was are is
    total subtotal billing contact care office mail acct cust usr prod dev staging bot i i'm i'd i'll i've
""") - {"gold", "silver"}

COMPANY = word_set("""
    inc llc ltd plc gmbh corp co company bank store market energy electric insurance airlines services group
    properties apartments management utilities wireless mobile fitness cafe coffee foods
""")

# A firm's name often has one of these. Some are surnames too, so they count only without a given name.
OF_A_FIRM = word_set("""
    academy agency air american associates auto bakery blue capital care center centre city clinic club
    college construction consulting council county cross dental department design digital engineering
    enterprises federal financial first fund general global government health healthcare holdings home
    hospital hotel industries institute international labs law life llp logistics manufacturing media medical
    motors mutual national network office partners pay payments payroll pension pharmacy power realty
    restaurant retail revenue school security shield shop social software solutions state studio studios
    supply systems tax tech technologies technology traders trading treasury trust union united university
    ventures water works
""")

# A description with one of these names the person who was paid, whatever field it is in.
TRANSFER = word_set("zelle venmo paypal cashapp transfer wire to from payment")
