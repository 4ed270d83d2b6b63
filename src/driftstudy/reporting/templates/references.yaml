# The works that a paper may cite, with their BibTeX fields. `methods` lists the built-in methods or libraries' classes
# that a work introduced, `streams` the families of streams, and `tests` the procedures. A field that could not be
# checked is left out.
soares2023:
  methods: [osnn, osnn_supervised]
  author: R. G. F. Soares and L. L. Minku
  title: "OSNN: An online semisupervised neural network for nonstationary data streams"
  journal: IEEE Transactions on Neural Networks and Learning Systems
  volume: 34
  number: 9
  year: 2023
  doi: 10.1109/TNNLS.2021.3132584
umer-level-iw:
  methods: [level_iw]
  author: M. Umer and C. Frederickson and R. Polikar
  title: "LEVEL_IW: Learning extreme verification latency with importance weighting"
domingos2000:
  methods: [htnb]
  author: P. Domingos and G. Hulten
  title: Mining high-speed data streams
  booktitle: &kdd ACM SIGKDD International Conference on Knowledge Discovery and Data Mining
  pages: 71–80
  year: 2000
oza2001:
  methods: [ozabag]
  author: N. Oza and S. Russell
  title: Online bagging and boosting
  booktitle: Artificial Intelligence and Statistics
  pages: 105–112
  year: 2001
brzezinski2014:
  methods: [oaue]
  author: D. Brzezinski and J. Stefanowski
  title: Combining block-based and online methods in learning ensembles from concept drifting data streams
  journal: Information Sciences
  volume: 265
  pages: 50–67
  year: 2014
goncalves2013:
  methods: [rcd]
  author: P. M. Gonçalves and R. S. M. de Barros
  title: "RCD: A recurring concept drift framework"
  journal: Pattern Recognition Letters
  volume: 34
  number: 9
  pages: 1018–1025
  year: 2013
minku2012:
  methods: [ddd]
  author: L. L. Minku and X. Yao
  title: "DDD: A new ensemble approach for dealing with concept drift"
  journal: &tkde IEEE Transactions on Knowledge and Data Engineering
  volume: 24
  number: 4
  pages: 619–633
  year: 2012
chiu2018:
  methods: [dp]
  author: C. W. Chiu and L. L. Minku
  title: Diversity-based pool of models for dealing with recurring concepts
  booktitle: &ijcnn International Joint Conference on Neural Networks
  pages: 2759–2766
  year: 2018
dyer2014:
  methods: [compose]
  streams: [FG_2C_2D, MG_2C_2D, UG_2C_2D, UG_2C_3D, UG_2C_5D]
  author: K. B. Dyer and R. Capo and R. Polikar
  title: "COMPOSE: A semisupervised learning framework for initially labeled nonstationary streaming data"
  journal: IEEE Transactions on Neural Networks and Learning Systems
  volume: 25
  number: 1
  pages: 12–26
  year: 2014
umer2020:
  methods: [fast_compose]
  author: M. Umer and R. Polikar
  title: Comparative analysis of extreme verification latency learning algorithms
  year: 2020
souza2015a:
  methods: [scargc]
  streams: [1CDT, 1CHT, 1CSurr, 2CDT, 2CHT, 4CE1CF, 4CR, 4CRE-V2, 5CVT, GEARS_2C_2D]
  author: V. M. A. Souza and D. F. Silva and J. Gama and G. E. A. P. A. Batista
  title: Data stream classification guided by clustering on nonstationary environments and extreme verification latency
  booktitle: SIAM International Conference on Data Mining
  pages: 873–881
  year: 2015
souza2015b:
  methods: [mclassification]
  author: V. M. A. Souza and D. F. Silva and G. E. A. P. A. Batista and J. Gama
  title: Classification of evolving data streams with infinitely delayed labels
  booktitle: IEEE International Conference on Machine Learning and Applications
  pages: 214–219
  year: 2015
krempl2011:
  methods: [apt]
  author: G. Krempl
  title: The algorithm APT to classify in concurrence of latency and drift
  booktitle: Intelligent Data Analysis
  pages: 222–233
  year: 2011
friedman2001:
  methods: [boosting]
  author: J. Friedman
  title: "Greedy function approximation: A gradient boosting machine"
  journal: The Annals of Statistics
  volume: 29
  number: 5
  year: 2001
yarowsky1995:
  methods: [self_training]
  author: D. Yarowsky
  title: Unsupervised word sense disambiguation rivaling supervised methods
  booktitle: Annual Meeting of the Association for Computational Linguistics
  pages: 189–196
  year: 1995
zliobaite2015:
  methods: [with_last_label]
  author: I. Žliobaitė and A. Bifet and J. Read and B. Pfahringer and G. Holmes
  title: Evaluation methods and decision theory for classification of streaming data with temporal dependence
  journal: Machine Learning
  volume: 98
  number: 3
  pages: 455–482
  year: 2015
geurts2006:
  methods: [ExtraTreesClassifier]
  author: P. Geurts and D. Ernst and L. Wehenkel
  title: Extremely randomized trees
  journal: Machine Learning
  volume: 63
  number: 1
  pages: 3–42
  year: 2006
gomes2017:
  methods: [AdaptiveRandomForestClassifier, ARFClassifier]
  author: H. M. Gomes and A. Bifet and J. Read and others
  title: Adaptive random forests for evolving data stream classification
  journal: Machine Learning
  volume: 106
  pages: 1469–1495
  year: 2017
gomes2019:
  methods: [StreamingRandomPatches, SRPClassifier]
  author: H. M. Gomes and J. Read and A. Bifet
  title: Streaming random patches for evolving data stream classification
  booktitle: &icdm IEEE International Conference on Data Mining
  pages: 240–249
  year: 2019
losing2016:
  methods: [SAMkNN]
  streams: [Rialto, Rialto full]
  author: V. Losing and B. Hammer and H. Wersing
  title: KNN classifier with self adjusting memory for heterogeneous concept drift
  booktitle: *icdm
  pages: 291–300
  year: 2016
gama2004:
  methods: [reset_on_drift]
  streams: [Sine]
  author: J. Gama and P. Medas and G. Castillo and P. P. Rodrigues
  title: Learning with drift detection
  booktitle: Advances in Artificial Intelligence (SBIA)
  pages: 286–295
  year: 2004
agrawal1993:
  streams: [Agrawal]
  author: R. Agrawal and T. Imielinski and A. Swami
  title: "Database mining: A performance perspective"
  journal: *tkde
  volume: 5
  number: 6
  year: 1993
street2001:
  streams: [SEA]
  author: W. N. Street and Y. Kim
  title: A streaming ensemble algorithm (SEA) for large-scale classification
  booktitle: *kdd
  pages: 377–382
  year: 2001
schlimmer1986:
  streams: [STAGGER]
  author: J. C. Schlimmer and R. H. Granger
  title: Incremental learning from noisy data
  journal: Machine Learning
  volume: 1
  number: 3
  pages: 317–354
  year: 1986
hulten2001:
  streams: [Hyperplane]
  author: G. Hulten and L. Spencer and P. Domingos
  title: Mining time-changing data streams
  booktitle: *kdd
  pages: 97–106
  year: 2001
bifet2009:
  streams: [RBF]
  author: A. Bifet and G. Holmes and B. Pfahringer and R. Kirkby and R. Gavaldà
  title: New ensemble methods for evolving data streams
  booktitle: *kdd
  year: 2009
breiman1984:
  streams: [LED]
  author: L. Breiman and J. Friedman and R. Olshen and C. J. Stone
  title: Classification and Regression Trees
  publisher: Wadsworth and Brooks
  year: 1984
harries1999:
  streams: [Elec, Elec full]
  author: M. Harries
  title: "Splice-2 comparative evaluation: Electricity pricing"
  institution: University of New South Wales
  year: 1999
elwell2011:
  streams: [NOAA]
  author: R. Elwell and R. Polikar
  title: Incremental learning of concept drift in nonstationary environments
  journal: IEEE Transactions on Neural Networks
  volume: 22
  number: 10
  pages: 1517–1531
  year: 2011
zhu2010:
  streams: [Power Supply, Sensor]
  author: X. Zhu
  title: Stream data mining repository
  year: 2010
losing2015:
  streams: [Outdoor, Outdoor full]
  author: V. Losing and B. Hammer and H. Wersing
  title: Interactive online learning for obstacle classification on a mobile robot
  booktitle: *ijcnn
  year: 2015
krizhevsky2009:
  streams: [CIFAR]
  author: A. Krizhevsky
  title: Learning multiple layers of features from tiny images
  institution: University of Toronto
  year: 2009
lecun1998:
  streams: [Rotated MNIST]
  author: Y. LeCun and C. Cortes and C. J. Burges
  title: The MNIST database of handwritten digits
  year: 1998
killourhy2009:
  streams: [keystroke]
  author: K. S. Killourhy and R. A. Maxion
  title: Comparing anomaly-detection algorithms for keystroke dynamics
  booktitle: IEEE/IFIP International Conference on Dependable Systems and Networks
  year: 2009
souza2020:
  streams: [INSECTS]
  author: V. M. A. Souza and D. M. dos Reis and A. G. Maletzke and G. E. A. P. A. Batista
  title: Challenges in benchmarking stream learning algorithms with real-world data
  journal: Data Mining and Knowledge Discovery
  volume: 34
  number: 6
  pages: 1805–1858
  year: 2020
cabral2019:
  streams: [Defects]
  author: G. G. Cabral and L. L. Minku and E. Shihab and S. Mujahid
  title: Class imbalance evolution and verification latency in just-in-time software defect prediction
  booktitle: International Conference on Software Engineering
  pages: 666–676
  year: 2019
blackard1999:
  streams: [Covertype]
  author: J. A. Blackard and D. J. Dean
  title: >-
    Comparative accuracies of artificial neural networks and discriminant analysis in predicting forest cover types
    from cartographic variables
  journal: Computers and Electronics in Agriculture
  volume: 24
  number: 3
  pages: 131–151
  year: 1999
vergara2012:
  streams: [Gas]
  author: A. Vergara and S. Vembu and T. Ayhan and M. A. Ryan and M. L. Homer and R. Huerta
  title: Chemical gas sensor drift compensation using classifier ensembles
  journal: "Sensors and Actuators B: Chemical"
  volume: 166–167
  pages: 320–329
  year: 2012
katakis2010:
  streams: [Spam]
  author: I. Katakis and G. Tsoumakas and I. Vlahavas
  title: "Tracking recurring contexts using ensemble classifiers: An application to email filtering"
  journal: Knowledge and Information Systems
  volume: 22
  number: 3
  pages: 371–391
  year: 2010
zhang2008:
  streams: [Ozone]
  author: K. Zhang and W. Fan
  title: "Forecasting skewed biased stochastic ozone days: Analyses, solutions and beyond"
  journal: Knowledge and Information Systems
  volume: 14
  number: 3
  pages: 299–326
  year: 2008
candanedo2016:
  streams: [Occupancy]
  author: L. M. Candanedo and V. Feldheim
  title: >-
    Accurate occupancy detection of an office room from light, temperature, humidity and CO2 measurements using
    statistical learning models
  journal: Energy and Buildings
  volume: 112
  pages: 28–39
  year: 2016
moro2014:
  streams: [Bank Marketing]
  author: S. Moro and P. Cortez and P. Rita
  title: A data-driven approach to predict the success of bank telemarketing
  journal: Decision Support Systems
  volume: 62
  pages: 22–31
  year: 2014
gama2013:
  tests: [prequential metric]
  author: J. Gama and R. Sebastião and P. P. Rodrigues
  title: On evaluating stream learning algorithms
  journal: Machine Learning
  volume: 90
  number: 3
  pages: 317–346
  year: 2013
bergstra2012:
  tests: [random search]
  author: J. Bergstra and Y. Bengio
  title: Random search for hyper-parameter optimization
  journal: &jmlr Journal of Machine Learning Research
  volume: 13
  pages: 281–305
  year: 2012
scott1974:
  tests: [Scott-Knott]
  author: A. J. Scott and M. Knott
  title: A cluster analysis method for grouping means in the analysis of variance
  journal: Biometrics
  volume: 30
  number: 3
  pages: 507–512
  year: 1974
wilcoxon1945:
  tests: [Wilcoxon]
  author: F. Wilcoxon
  title: Individual comparisons by ranking methods
  journal: Biometrics Bulletin
  volume: 1
  pages: 80–83
  year: 1945
holm1979:
  tests: [Holm]
  author: S. Holm
  title: A simple sequentially rejective multiple test procedure
  journal: Scandinavian Journal of Statistics
  volume: 6
  number: 2
  pages: 65–70
  year: 1979
demsar2006:
  tests: [Friedman, Nemenyi]
  author: J. Demšar
  title: Statistical comparisons of classifiers over multiple data sets
  journal: *jmlr
  volume: 7
  pages: 1–30
  year: 2006
